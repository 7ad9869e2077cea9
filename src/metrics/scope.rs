//! What each `$variable` means for one workload.

use std::cell::OnceCell;
use std::path::Path;

use crate::config::variables::{DENOMINATOR, Variables};
use crate::formula::expand::{Meaning, Scope};
use crate::formula::remarks::{Missing, PEAK_SUFFIX};
use crate::gpu::Gpu;
use crate::gpu::roofline::Roofline;
use crate::support::error::{Error, Result};

pub struct WorkloadScope<'a> {
    pub variables: &'a Variables,
    pub gpu: &'a Gpu,
    /// Where `roofline.csv` would be.
    folder: Option<&'a Path>,
    /// Read on first use, so that a damaged file matters only to metrics that need it.
    roofline: OnceCell<Result<Option<Roofline>>>,
}

impl<'a> WorkloadScope<'a> {
    pub fn new(variables: &'a Variables, gpu: &'a Gpu, folder: Option<&'a Path>) -> Self {
        Self { variables, gpu, folder, roofline: OnceCell::new() }
    }

    /// `roofline.csv`, if a formula has used it.
    pub fn roofline_file(&self) -> Option<&Path> {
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
            None => (self.gpu.number(variable), Missing::Sysinfo(variable.to_owned())),
            Some(column) => {
                let loaded = self.roofline.get_or_init(|| self.folder.map_or(Ok(None), Roofline::load));
                let roofline = loaded.as_ref().map_err(Error::clone)?.as_ref();
                let missing = Missing::Peak { column: column.to_owned(), has_file: roofline.is_some() };
                (roofline.and_then(|roofline| roofline.peak(column)), missing)
            }
        };
        Ok(value.map_or(Meaning::Absent(missing), Meaning::Number))
    }
}
