//! Warnings about configs and their hashes.

use std::fmt;
use std::fmt::Display;
use std::path::PathBuf;

use strum::IntoStaticStr;

use crate::config::fault::Fault;
use crate::util::error::Result;
use crate::util::escape::{printable, quote};
use crate::util::paths::{file_name, show_path};

#[derive(Debug, Clone, PartialEq, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ConfigWarning {
    /// One that AMD's analyzer reads past.
    Tolerated(Fault),
    ForeignPanels {
        panels: String,
        workload: String,
    },
    /// A file, by its path within the configs.
    NotHashed(String),
    DeltasNotHashed {
        database: PathBuf,
    },
    NoCounterDefs,
    CountersNotChecked {
        arch: String,
    },
}

impl Display for ConfigWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            // Warnings go into the manifest, which has no paths of this machine.
            Self::Tolerated(fault) => f.write_str(&printable(&format!(
                "{}:{}: {}",
                file_name(&fault.place.file),
                fault.place.line,
                fault.message()
            ))),
            Self::ForeignPanels { panels, workload } => {
                write!(f, "the panels are for {}, but the workload ran on {}", quote(panels), quote(workload))
            }
            Self::NotHashed(file) => write!(f, "the hash database does not cover {}, which is used", printable(file)),
            Self::DeltasNotHashed { database } => {
                write!(f, "{} has no delta hashes, so the deltas are not verified", show_path(database))
            }
            Self::NoCounterDefs => f.write_str(
                "counters are not checked, as profile_configs/ beside the configs has neither counter_defs.yaml nor \
     sdk_config.yaml; name one with --counter-defs",
            ),
            Self::CountersNotChecked { arch } => {
                write!(f, "the counter definitions do not cover {}, so its counters are not checked", quote(arch))
            }
        }
    }
}

/// Fails on the first fatal fault, and warns of the others.
pub fn settle(faults: &[Fault], warnings: &mut Vec<ConfigWarning>) -> Result<()> {
    if let Some(fault) = faults.iter().find(|fault| fault.is_fatal) {
        return Err(fault.to_error());
    }
    warnings.extend(faults.iter().cloned().map(ConfigWarning::Tolerated));
    Ok(())
}
