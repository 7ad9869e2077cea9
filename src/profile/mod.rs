//! The dispatches of a workload and their counter values, with its passes joined.

pub mod annotations;
pub mod counter_name;
pub mod filter;
pub mod grouping;
pub mod impute;
pub mod join;
pub mod kernel;
pub mod kernel_labels;
pub mod operators;
pub mod places;
pub mod plausibility;
pub mod store;
pub mod table;
pub mod timing;
pub mod view;
pub mod warning;
