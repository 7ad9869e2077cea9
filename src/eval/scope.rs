//! What each `$variable` means for one workload.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use crate::config::variables::{DENOMINATOR, Variables};
use crate::eval::resolve::CounterResolver;
use crate::formula::expand::{Meaning, Scope};
use crate::formula::missing::{Missing, PEAK_SUFFIX};
use crate::gpu::description::Gpu;
use crate::gpu::spec::SpecKey;
use crate::input::machine::roofline::Roofline;
use crate::util::error::{Error, Result};

pub struct WorkloadScope<'a> {
    pub variables: &'a Variables,
    pub gpu: &'a Gpu,
    pub peaks: &'a Peaks,
    /// `None` where all optional counters are wanted, as in a list of what to collect.
    pub counters: Option<CounterResolver<'a>>,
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

impl WorkloadScope<'_> {
    /// AMD's configs get what was recorded, so that they give AMD's values.
    pub fn hardware(&self, key: &SpecKey) -> Option<f64> {
        self.gpu.published(key).filter(|_| self.variables.are_builtin)
    }

    pub fn number(&self, key: &SpecKey) -> Option<f64> {
        self.hardware(key).or_else(|| self.gpu.number(key.clone()))
    }
}

impl Scope for WorkloadScope<'_> {
    fn lacks(&self, counter: &str) -> bool {
        self.counters.is_some_and(|counters| counters.find(counter).is_none())
    }

    fn meaning(&self, variable: &str) -> Result<Meaning<'_>> {
        if let Some(definition) = self.variables.defined.get(variable) {
            return Ok(Meaning::Formula(&definition.formula));
        }
        if variable == DENOMINATOR {
            return Ok(Meaning::EachDispatch);
        }
        let (value, missing) = match variable.strip_suffix(PEAK_SUFFIX) {
            None => (self.number(&SpecKey::of(variable)), Missing::Sysinfo(variable.to_owned())),
            Some(column) => {
                let roofline = self.peaks.get()?;
                let missing = Missing::Peak { column: column.to_owned(), has_file: roofline.is_some() };
                (roofline.and_then(|roofline| roofline.peak(column)), missing)
            }
        };
        Ok(value.map_or(Meaning::Absent(missing), Meaning::Number))
    }
}
