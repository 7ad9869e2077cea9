//! Loads the metrics and variables of one architecture.

use std::path::{Path, PathBuf};

use crate::config::delta::apply::apply;
use crate::config::dir::{ArchConfig, ConfigDir, DirKind};
use crate::config::fault::{Fault, Place};
use crate::config::metric;
use crate::config::metric::Metric;
use crate::config::panel::Panels;
use crate::config::variables::{NormalUnit, Variables};
use crate::formula::operator::Reduction;
use crate::util::error::Result;
use crate::util::yaml;
use crate::util::yaml::Yaml;

const SPEED_OF_LIGHT_BLOCK: u32 = 2;

/// What the configs define for one architecture.
pub struct Definitions {
    pub metrics: Vec<Metric>,
    pub variables: Variables,
    /// The files that were read.
    pub files: Vec<PathBuf>,
    /// If one is fatal, the definitions are incomplete.
    pub faults: Vec<Fault>,
}

impl Definitions {
    /// `range_of` gives the value of a variable that counts channels.
    pub fn load(
        dir: &ConfigDir,
        arch_config: &ArchConfig,
        unit: NormalUnit,
        range_of: &dyn Fn(&str) -> f64,
    ) -> Result<Self> {
        let mut loader = Loader { dir, files: Vec::new(), faults: Vec::new() };
        let panels = loader.panels(arch_config)?;
        let metrics = metric::list(&panels, unit, range_of, &mut loader.faults);

        let speed_of_light = metrics.iter().filter(|metric| metric.id.0[0] == SPEED_OF_LIGHT_BLOCK);
        let pools = speed_of_light.flat_map(Metric::formulas).any(|(formula, _)| formula.uses(Reduction::Sum));
        let mut variables = Variables { are_builtin: dir.kind == DirKind::Builtin, ..Variables::standard(unit, pools) };
        if let Some(path) = dir.beside(&format!("collectables/{}_collectables.yaml", arch_config.arch))
            && let Some(document) = loader.document(&path)?
        {
            variables.add_collectables(&document, &Place::start_of(&path), &mut loader.faults);
        }
        Ok(Self { metrics, variables, files: loader.files, faults: loader.faults })
    }
}

/// The panels of an architecture as they are written, with their faults.
pub fn load_panels(dir: &ConfigDir, arch_config: &ArchConfig) -> Result<(Panels, Vec<Fault>)> {
    let mut loader = Loader { dir, files: Vec::new(), faults: Vec::new() };
    Ok((loader.panels(arch_config)?, loader.faults))
}

struct Loader<'a> {
    dir: &'a ConfigDir,
    files: Vec<PathBuf>,
    faults: Vec<Fault>,
}

impl Loader<'_> {
    fn panels(&mut self, arch_config: &ArchConfig) -> Result<Panels> {
        let mut panels = Panels::default();
        for path in arch_config.panels {
            if let Some(document) = self.document(path)? {
                panels.add_file(&document, &Place::start_of(path), &mut self.faults);
            }
        }
        for path in &arch_config.deltas {
            if let Some(document) = self.document(path)? {
                apply(&mut panels, &document, &Place::start_of(path), &mut self.faults);
            }
        }
        Ok(panels)
    }

    fn document(&mut self, path: &Path) -> Result<Option<Yaml>> {
        self.files.push(path.to_owned());
        let parsed = yaml::parse(&self.dir.read_yaml(path)?);
        Ok(parsed.map_err(|error| self.faults.push(Fault::in_yaml(&Place::start_of(path), error))).ok())
    }
}
