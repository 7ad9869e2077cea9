//! The description of the GPU that ran a workload.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::gpu::chips::{Chip, Figures};
use crate::gpu::corrections::Corrections;
use crate::gpu::repair;
use crate::gpu::repair::Repair;
use crate::gpu::spec::{Spec, SpecKey, SpecValue, Specs};
use crate::profile::warning::ProfileWarning;
use crate::util::error::{Error, Result};
use crate::util::wording::list_lines;

pub(super) const L2_CHANNELS_PER_XCD: f64 = 16.0;

#[derive(Default, Clone)]
pub struct Gpu {
    pub(super) specs: Specs,
    pub(super) corrections: Corrections,
    pub(super) repairs: Vec<Repair>,
    /// The fields that follow from others.
    derived: Vec<Spec>,
    hardware: Vec<(Spec, f64)>,
    chips: Vec<(String, String)>,
}

/// The description as the manifest and `info` show it.
#[derive(Serialize)]
pub struct GpuSummary<'a> {
    model: Option<String>,
    arch: Option<String>,
    fields: BTreeMap<&'static str, &'a SpecValue>,
    repairs: &'a [Repair],
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    builtin_fields: BTreeMap<&'static str, SpecValue>,
}

/// What a workload says about its GPU.
#[derive(Default)]
pub struct Description {
    pub specs: Specs,
    /// `sysinfo.csv` has the layout of the caches. An agent does not.
    pub has_cache_layout: bool,
    /// Where there are several: each chip, and where it is.
    pub chips: Vec<(String, String)>,
}

impl Description {
    /// It has only a name, so that times can be compared and no metric is computed.
    pub fn of_several(mut chips: Vec<(String, String)>) -> Self {
        chips.sort();
        let model = chips.iter().map(|(chip, _)| chip.as_str()).collect::<Vec<_>>().join(" and ");
        Self {
            specs: Specs::from([(Spec::GpuModel.into(), Some(SpecValue::Text(model)))]),
            has_cache_layout: true,
            chips,
        }
    }

    /// Lets `--gpu` stand in where no file says what the GPU is.
    pub fn or_chip(self, chip: Option<&Chip>, warnings: &mut Vec<ProfileWarning>) -> Self {
        let (Some(chip), recorded) = (chip, Gpu::as_recorded(self.specs.clone())) else { return self };
        if recorded.arch().is_none() && self.chips.is_empty() {
            return Self { specs: chip.specs(), ..Self::default() };
        }
        if recorded.chip().map_or(recorded.arch().as_deref() != Some(chip.arch), |own| own.model != chip.model) {
            warnings.push(ProfileWarning::OtherGpu { named: chip.model, recorded: recorded.title() });
        }
        self
    }
}

/// Where the value of a field comes from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SpecOrigin {
    Recorded,
    Corrected,
    Repaired,
    Derived,
}

impl Gpu {
    pub fn new(
        description: Description,
        corrections: &Corrections,
        repairs: bool,
        warnings: &mut Vec<ProfileWarning>,
    ) -> Result<Self> {
        let mut gpu = Self { chips: description.chips, ..Self::as_recorded(description.specs) };
        let recorded_xcds = gpu.number(Spec::NumXcd);
        corrections.apply(&mut gpu.specs)?;
        gpu.corrections = corrections.clone();
        if repairs {
            repair::repair_xcds(&mut gpu, recorded_xcds, warnings);
            repair::repair_memory_clock(&mut gpu, warnings);
        }
        if !description.has_cache_layout {
            gpu.derive_cache_layout();
        }
        gpu.fill_defaults();
        if repairs {
            gpu.hardware = gpu.hardware_figures();
        }
        Ok(gpu)
    }

    /// Without repairs or defaults.
    pub fn as_recorded(specs: Specs) -> Self {
        Self { specs, ..Self::default() }
    }

    /// What is known of a GPU from its architecture alone.
    pub fn of_arch(arch: &str) -> Self {
        Self::as_recorded(Specs::from([(Spec::GpuArch.into(), Some(SpecValue::Text(arch.into())))]))
    }

    /// Metrics depend on the chip, so they cannot cover two.
    pub fn require_one_chip(&self) -> Result<()> {
        if self.chips.is_empty() {
            return Ok(());
        }
        let chips = list_lines(self.chips.iter().map(|(chip, places)| format!("{places}: {chip}")));
        let next_step = "choose one with --gpu-id or by its folder, or ask only for `--dump-values counter,kernel`";
        Err(Error::new(format!("metrics need one chip, and the workload ran on several:{chips}"), next_step))
    }

    fn default_to(&mut self, spec: Spec, value: Option<f64>) {
        if let Some(value) = value.filter(|_| !self.specs.contains_key(&spec.into())) {
            self.specs.insert(spec.into(), Some(SpecValue::Number(value)));
            self.derived.push(spec);
        }
    }

    /// The fields that `sysinfo.csv` has and an agent file does not.
    fn derive_cache_layout(&mut self) {
        let channels = match self.arch().as_deref() {
            Some("gfx908" | "gfx90a") => Some(32.0),
            _ => self.number(Spec::NumXcd).filter(|_| self.has_chiplets()).map(|xcds| xcds * L2_CHANNELS_PER_XCD),
        };
        self.default_to(Spec::TotalL2Chan, channels);
        self.default_to(Spec::SqcPerGpu, self.scalar_caches());
    }

    fn fill_defaults(&mut self) {
        if self.arch().is_none() {
            return;
        }
        let memory_channels = if self.has_chiplets() {
            self.hbm_channels()
        } else {
            // A chip without chiplets is one XCD, whatever a profiler left in the field.
            self.specs.retain(|key, value| *key != Spec::NumXcd.into() || value.is_some());
            self.default_to(Spec::NumXcd, Some(1.0));
            self.number(Spec::TotalL2Chan)
        };
        self.default_to(Spec::NumHbmChannels, memory_channels);
        self.default_to(Spec::LdsBanksPerCu, Some(32.0));
        self.default_to(Spec::PipesPerGpu, Some(4.0));
    }

    fn get(&self, key: impl Into<SpecKey>) -> Option<&SpecValue> {
        self.specs.get(&key.into())?.as_ref()
    }

    pub fn number(&self, key: impl Into<SpecKey>) -> Option<f64> {
        match self.get(key)? {
            SpecValue::Number(number) => Some(*number),
            SpecValue::Text(_) => None,
        }
    }

    pub fn text(&self, spec: Spec) -> Option<&str> {
        match self.get(spec)? {
            SpecValue::Text(text) => Some(text),
            SpecValue::Number(_) => None,
        }
    }

    pub(super) fn chip(&self) -> Option<&'static Chip> {
        Chip::find(self.number(Spec::GpuChipId)? as u64)
    }

    /// What AMD publishes of the chip, which older files name without its ID.
    pub fn figures(&self) -> Option<Figures> {
        self.chip().or_else(|| Chip::named(&self.model()?).ok())?.figures
    }

    /// A field as the hardware has it, where the description differs.
    pub fn hardware(&self, key: &SpecKey) -> Option<f64> {
        self.hardware.iter().find(|(spec, _)| SpecKey::Known(*spec) == *key).map(|(_, value)| *value)
    }

    /// `gfx90a` for the target ID `gfx90a:sramecc+:xnack-`.
    pub fn arch(&self) -> Option<String> {
        let recorded = self.text(Spec::GpuArch).and_then(|target| target.split(':').next());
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
        let recorded = self.text(Spec::GpuModel).map(|name| name.trim_end_matches("_A0").trim_end_matches("_A1"));
        match (recorded, self.number(Spec::GpuChipId)) {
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

    pub fn origin(&self, key: &SpecKey) -> SpecOrigin {
        match key {
            _ if self.corrections.has(key.clone()) => SpecOrigin::Corrected,
            _ if self.repairs.iter().any(|repair| repair.field == key.name()) => SpecOrigin::Repaired,
            SpecKey::Known(spec) if self.derived.contains(spec) => SpecOrigin::Derived,
            _ => SpecOrigin::Recorded,
        }
    }

    pub fn summary(&self) -> GpuSummary<'_> {
        let fields = Spec::ALL.iter().filter_map(|&spec| Some((spec.name(), self.get(spec)?))).collect();
        let builtin_fields =
            self.hardware.iter().map(|&(spec, value)| (spec.name(), SpecValue::Number(value))).collect();
        GpuSummary { model: self.model(), arch: self.arch(), fields, repairs: &self.repairs, builtin_fields }
    }
}
