//! The description of the GPU that ran a workload.

mod agents;
mod chips;
pub mod fields;
mod repair;
pub mod roofline;
mod sysinfo;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::str::FromStr;

use serde::Serialize;

use crate::support::error::{Error, Result, Warnings};
use crate::support::escape::quote;
use crate::support::wording::suggestion;
use crate::workload::Workload;
use crate::workload::discover::find_file;
use chips::Chip;
use fields::{SpecValue, ValueType};
use repair::Repair;

const L2_CHANNELS_PER_XCD: f64 = 16.0;

/// A field that is present but has no value gets no default.
type Fields = BTreeMap<String, Option<SpecValue>>;

#[derive(Default)]
pub struct Gpu {
    fields: Fields,
    /// The files that it was read from.
    pub sources: Vec<PathBuf>,
    repairs: Vec<Repair>,
    /// The fields that follow from others.
    derived: Vec<&'static str>,
}

/// The description as the manifest and `info` show it.
#[derive(Serialize)]
pub struct GpuSummary<'a> {
    model: Option<String>,
    arch: Option<String>,
    fields: BTreeMap<&'static str, &'a SpecValue>,
    repairs: &'a [Repair],
}

/// The user's `name:value,...`.
#[derive(Debug, Clone, Default)]
pub struct Corrections(pub Vec<(String, String)>);

impl FromStr for Corrections {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let pair = |item: &str| match item.split_once(':') {
            Some((name, value)) => Ok((fields::key(name.trim()), value.trim().to_owned())),
            None => Err(format!("write {} as name:value, for example num_xcd:8", quote(item))),
        };
        text.split(',').filter(|item| !item.trim().is_empty()).map(pair).collect::<Result<_, _>>().map(Self)
    }
}

impl Corrections {
    pub fn has(&self, field: &str) -> bool {
        self.0.iter().any(|(name, _)| *name == fields::key(field))
    }

    fn apply(&self, to: &mut Fields) -> Result<()> {
        for (name, text) in &self.0 {
            let field = fields::known(name);
            if field.is_none() && !to.contains_key(name) {
                let next_step = format!("{}use a column of sysinfo.csv", suggestion(name, fields::names()));
                return Err(Error::new(format!("--specs-correction: there is no field {}", quote(name)), next_step));
            }
            let kind = if field.is_some_and(|field| field.kind == ValueType::Text) {
                ValueType::Text
            } else {
                ValueType::Number
            };
            let value = fields::parse(kind, text).map_err(|_| {
                let cause = format!("--specs-correction: {} is not a positive number", quote(text));
                Error::new(cause, format!("write {name} without a unit"))
            })?;
            to.insert(name.clone(), value);
        }
        Ok(())
    }
}

/// Fails if rocprofv3's files say that the workload mixes chips. Unreadable ones matter only to `Gpu::describe`.
pub fn require_one_chip(workload: &Workload) -> Result<()> {
    agents::require_one_chip(agents::read_all(workload).iter().flatten().flatten())
}

impl Gpu {
    /// A workload without any description gives a `Gpu` without fields.
    pub fn describe(
        workload: &Workload,
        corrections: &Corrections,
        repairs: bool,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let mut gpu = Self::default();
        let sysinfo = find_file(&workload.folder, "sysinfo.csv");
        if let Some(path) = &sysinfo {
            gpu.fields = sysinfo::read(path, warnings)?;
            gpu.sources.push(path.clone());
        } else {
            for agents in agents::read_all(workload) {
                for agent in agents? {
                    if gpu.sources.is_empty() {
                        gpu.fields = agent.fields;
                    }
                    gpu.sources.push(agent.info_file);
                }
            }
            gpu.sources.dedup();
        }
        let recorded_xcds = gpu.number("num_xcd");
        corrections.apply(&mut gpu.fields)?;
        if repairs {
            repair::repair(&mut gpu, recorded_xcds, corrections, warnings);
        }
        if sysinfo.is_none() {
            gpu.derive_cache_layout();
        }
        gpu.fill_defaults();
        Ok(gpu)
    }

    /// What is known of a GPU from its architecture alone.
    pub fn of_arch(arch: &str) -> Self {
        let mut gpu = Self::default();
        gpu.fields.insert("gpu_arch".into(), Some(SpecValue::Text(arch.into())));
        gpu
    }

    fn default_to(&mut self, field: &'static str, value: Option<f64>) {
        if let Some(value) = value.filter(|_| !self.fields.contains_key(field)) {
            self.fields.insert(field.to_owned(), Some(SpecValue::Number(value)));
            self.derived.push(field);
        }
    }

    /// The fields that `sysinfo.csv` has and an agent file does not.
    fn derive_cache_layout(&mut self) {
        let channels = match self.arch().as_deref() {
            Some("gfx908" | "gfx90a") => Some(32.0),
            _ => self.number("num_xcd").filter(|_| self.has_chiplets()).map(|xcds| xcds * L2_CHANNELS_PER_XCD),
        };
        self.default_to("total_l2_chan", channels);
        // Two CUs of a shader engine share a scalar cache.
        let sizes = self.number("cu_per_gpu").zip(self.number("se_per_gpu"));
        self.default_to("sqc_per_gpu", sizes.map(|(cus, engines)| (cus / engines / 2.0).ceil() * engines));
    }

    fn fill_defaults(&mut self) {
        if self.arch().is_none() {
            return;
        }
        let memory_channels = if self.has_chiplets() {
            match self.text("memory_partition").map(str::to_uppercase).as_deref() {
                Some("NPS4") => Some(32.0),
                Some("NPS8") => Some(16.0),
                _ => Some(128.0),
            }
        } else {
            // A chip without chiplets is one XCD, whatever a profiler left in the field.
            self.fields.retain(|name, value| name != "num_xcd" || value.is_some());
            self.default_to("num_xcd", Some(1.0));
            self.number("total_l2_chan")
        };
        self.default_to("num_hbm_channels", memory_channels);
        self.default_to("lds_banks_per_cu", Some(32.0));
        self.default_to("pipes_per_gpu", Some(4.0));
    }

    fn get(&self, name: &str) -> Option<&SpecValue> {
        self.fields.get(name).or_else(|| self.fields.get(&fields::key(name)))?.as_ref()
    }

    /// A numeric field, by any of its names.
    pub fn number(&self, name: &str) -> Option<f64> {
        match self.get(name)? {
            SpecValue::Number(number) => Some(*number),
            SpecValue::Text(_) => None,
        }
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        match self.get(name)? {
            SpecValue::Text(text) => Some(text),
            SpecValue::Number(_) => None,
        }
    }

    fn chip(&self) -> Option<&'static Chip> {
        Chip::find(self.number("gpu_chip_id")? as u64)
    }

    /// `gfx90a` for the target ID `gfx90a:sramecc+:xnack-`.
    pub fn arch(&self) -> Option<String> {
        let recorded = self.text("gpu_arch").and_then(|target| target.split(':').next());
        recorded.or_else(|| self.chip().map(|chip| chip.arch)).map(|arch| arch.trim().to_lowercase())
    }

    pub fn has_chiplets(&self) -> bool {
        self.arch().is_some_and(|arch| arch.starts_with("gfx94") || arch == "gfx950")
    }

    /// The chip ID comes first: files say `MI300` for an MI325X and `AMD Radeon Graphics` for an MI350X.
    pub fn model(&self) -> Option<String> {
        if let Some(chip) = self.chip() {
            return Some(chip.model.to_owned());
        }
        // `_A0` and `_A1` are revisions of one model.
        let recorded = self.text("gpu_model").map(|name| name.trim_end_matches("_A0").trim_end_matches("_A1"));
        match (recorded, self.number("gpu_chip_id")) {
            (name, Some(id)) => Some(format!("{} {:#x}", name.unwrap_or("chip"), id as u64)),
            (name, None) => name.map(str::to_owned),
        }
    }

    /// `MI325X (gfx942)`.
    pub fn title(&self) -> String {
        match (self.model(), self.arch()) {
            (Some(model), Some(arch)) => format!("{model} ({arch})"),
            (model, arch) => model.or(arch).unwrap_or_else(|| "unknown GPU".into()),
        }
    }

    pub fn is_recorded(&self, field: &str) -> bool {
        !self.derived.contains(&fields::key(field).as_str())
    }

    pub fn is_repaired(&self, field: &str) -> bool {
        self.repairs.iter().any(|repair| repair.field == fields::key(field))
    }

    pub fn summary(&self) -> GpuSummary<'_> {
        let fields = fields::names().filter_map(|name| Some((name, self.get(name)?))).collect();
        GpuSummary { model: self.model(), arch: self.arch(), fields, repairs: &self.repairs }
    }
}
