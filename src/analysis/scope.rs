//! What each `$variable` means for one workload.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::expand::{Meaning, Scope};
use crate::config::variables::{DENOMINATOR, Variables};
use crate::formula::missing::{Missing, PEAK_SUFFIX};
use crate::profile::gpu::Gpu;
use crate::profile::gpu::spec::SpecKey;
use crate::source::roofline::Roofline;
use crate::support::error::{Error, Result};

pub struct WorkloadScope<'a> {
    pub variables: &'a Variables,
    pub gpu: &'a Gpu,
    pub peaks: &'a Peaks,
}

/// `roofline.csv`, read on first use so that a damaged file matters only to metrics that need it.
#[derive(Default)]
pub struct Peaks {
    folder: Option<PathBuf>,
    roofline: OnceCell<Result<Option<Roofline>>>,
}

impl Peaks {
    pub fn of(folder: Option<&Path>) -> Self {
        Self { folder: folder.map(Path::to_owned), roofline: OnceCell::new() }
    }

    pub fn get(&self) -> Result<Option<&Roofline>> {
        let loaded = self.roofline.get_or_init(|| self.folder.as_deref().map_or(Ok(None), Roofline::load));
        loaded.as_ref().map(Option::as_ref).map_err(Error::clone)
    }

    /// The file, if it has been used.
    pub fn file(&self) -> Option<&Path> {
        Some(&self.roofline.get()?.as_ref().ok()?.as_ref()?.path)
    }
}

impl Scope for WorkloadScope<'_> {
    fn meaning(&self, variable: &str) -> Result<Meaning<'_>> {
        if let Some(definition) = self.variables.0.get(variable) {
            return Ok(Meaning::Formula(&definition.formula));
        }
        if variable == DENOMINATOR {
            return Ok(Meaning::EachDispatch);
        }
        let (value, missing) = match variable.strip_suffix(PEAK_SUFFIX) {
            None => (self.gpu.number(SpecKey::of(variable)), Missing::Sysinfo(variable.to_owned())),
            Some(column) => {
                let roofline = self.peaks.get()?;
                let missing = Missing::Peak { column: column.to_owned(), has_file: roofline.is_some() };
                (roofline.and_then(|roofline| roofline.peak(column)), missing)
            }
        };
        Ok(value.map_or(Meaning::Absent(missing), Meaning::Number))
    }
}
