//! The pages of `report`, `diff` and `check`.

pub mod axes;
pub mod bars;
pub mod cases;
pub mod check;
pub mod dispatches;
pub mod document;
pub mod overview;
pub mod page;
pub mod roofline;
