//! The library under the `pmcdump` binary. It is no public API.
//!
//! Each module uses only those before it in this order: `support`, `profile`, `source`, `formula`,
//! `config`, `analysis`, `gate`, `report`.

pub mod analysis;
pub mod compare;
pub mod config;
pub mod config_diff;
pub mod diagnose;
pub mod diff;
pub mod eval;
pub mod formula;
pub mod gate;
pub mod gpu;
pub mod input;
pub mod inspect;
pub mod outfile;
pub mod plan;
pub mod profile;
pub mod render;
#[cfg(test)]
mod testing;
pub mod util;
