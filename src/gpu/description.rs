//! The one description of the GPU that ran a workload, whether it comes from a file, a flag or a stored baseline.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::gpu::arch::Arch;
use crate::gpu::chips::{Chip, Figures, without_revision};
use crate::gpu::corrections::Corrections;
use crate::gpu::spec::{Spec, SpecKey, SpecValue, Specs};
use crate::util::collections::order::Order;
use crate::util::error::{Error, Result};
use crate::util::escape::quote;
use crate::util::wording::list_lines;

#[derive(Debug, Default, Clone)]
pub struct Gpu {
    specs: Specs,
    /// The fields that are not as recorded.
    origins: BTreeMap<SpecKey, SpecOrigin>,
    repairs: Vec<Repair>,
    /// Fields as the hardware has them, where the description differs. Only the built-in metrics use these.
    pub(super) published: BTreeMap<Spec, f64>,
    /// Where a workload ran on several chips: each chip, and where it is.
    chips: Vec<(String, String)>,
}

/// Where the value of a field comes from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SpecOrigin {
    Recorded,
    Corrected,
    Repaired,
    Derived,
}

#[derive(Debug, Clone, Serialize)]
struct Repair {
    field: &'static str,
    from: Option<SpecValue>,
    to: SpecValue,
}

/// Why values from two GPUs cannot be compared.
#[derive(Debug, Clone, PartialEq)]
pub struct GpuDifference {
    pub what: &'static str,
    pub old: String,
    pub new: String,
}

impl Gpu {
    /// Without repairs or defaults.
    pub fn as_recorded(specs: Specs) -> Self {
        Self { specs, ..Self::default() }
    }

    /// What is known of a GPU from its architecture alone.
    pub fn of_arch(arch: &str) -> Self {
        Self::as_recorded(Specs::from([(Spec::GpuArch.into(), Some(SpecValue::Text(arch.into())))]))
    }

    /// It has only a name, so that times can be compared and no metric is computed.
    pub fn of_several(mut chips: Vec<(String, String)>) -> Self {
        chips.order_by(Ord::cmp);
        let model = chips.iter().map(|(chip, _)| chip.as_str()).collect::<Vec<_>>().join(" and ");
        Self { chips, ..Self::as_recorded(Specs::from([(Spec::GpuModel.into(), Some(SpecValue::Text(model)))])) }
    }

    /// Whether nothing says which architecture it is.
    pub fn is_unknown(&self) -> bool {
        self.arch_name().is_none() && self.chips.is_empty()
    }

    /// Whether `--gpu` could supply the architecture. Every chip that it knows has wavefronts of 64.
    pub fn can_be_named(&self) -> bool {
        self.is_unknown() && self.number(Spec::WaveSize) != Some(32.0)
    }

    /// Metrics depend on the chip, so they cannot cover two.
    pub fn require_one_chip(&self) -> Result<()> {
        if self.chips.is_empty() {
            return Ok(());
        }
        let chips = list_lines(self.chips.iter().map(|(chip, places)| format!("{places}: {chip}")));
        let next_step = "choose one with --gpu-id or by its folder";
        Err(Error::new(format!("metrics need one chip, and the workload ran on several:{chips}"), next_step))
    }

    pub fn require_arch(&self) -> Result<String> {
        self.require_one_chip()?;
        self.arch_name().ok_or_else(|| {
            if !self.can_be_named() {
                let model = self.model().unwrap_or("another GPU".into());
                let cause = format!("the metrics are for AMD Instinct GPUs, and the workload ran on {}", quote(&model));
                return Error::new(cause, "work with its times, as in `--dump-values counter,kernel`");
            }
            let next_step = "name it, as in `--gpu MI325X`, or describe it with --specs-correction \
             'gpu_arch:gfx942,cu_per_gpu:304,...'";
            Error::new("metrics need the GPU's architecture, and no sysinfo.csv or agent_info.csv gives it", next_step)
        })
    }

    pub(super) fn correct(&mut self, corrections: &Corrections) -> Result<()> {
        self.origins.extend(corrections.0.iter().map(|(key, _)| (key.clone(), SpecOrigin::Corrected)));
        corrections.apply(&mut self.specs)
    }

    pub(super) fn name_chip(&mut self, chip: &Chip) {
        self.specs.insert(Spec::GpuChipId.into(), Some(SpecValue::Number(chip.id() as f64)));
    }

    pub(super) fn is_corrected(&self, spec: Spec) -> bool {
        self.origin(&spec.into()) == SpecOrigin::Corrected
    }

    /// Replaces a value, unless the user has set it. True if that changed anything.
    pub(super) fn repair(&mut self, spec: Spec, value: f64) -> bool {
        let changes = !self.is_corrected(spec) && self.number(spec) != Some(value);
        if changes {
            let from = self.specs.insert(spec.into(), Some(SpecValue::Number(value))).flatten();
            self.repairs.push(Repair { field: spec.name(), from, to: SpecValue::Number(value) });
            self.origins.insert(spec.into(), SpecOrigin::Repaired);
        }
        changes
    }

    /// Makes a field missing, unless the user has set it.
    pub(super) fn discard(&mut self, spec: Spec) {
        if !self.is_corrected(spec) {
            self.specs.insert(spec.into(), None);
        }
    }

    /// Whether this many XCDs could not hold its CUs.
    pub(super) fn are_too_few(&self, xcds: f64) -> bool {
        const MAX_CUS_PER_XCD: f64 = 40.0;
        self.has_chiplets() && self.number(Spec::CuPerGpu).is_some_and(|cus| cus / xcds > MAX_CUS_PER_XCD)
    }

    /// Gives a value to a field that the description does not list. One that is listed as empty stays missing.
    pub(super) fn derive(&mut self, spec: Spec, value: Option<f64>) {
        if let Some(value) = value.filter(|_| !self.specs.contains_key(&spec.into())) {
            self.specs.insert(spec.into(), Some(SpecValue::Number(value)));
            self.origins.insert(spec.into(), SpecOrigin::Derived);
        }
    }

    /// Takes a field out of the description if it is listed as empty, so that it can be derived.
    pub(super) fn forget_if_empty(&mut self, spec: Spec) {
        self.specs.retain(|key, value| *key != spec.into() || value.is_some());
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

    /// A field as the hardware has it, where the description differs or lacks it.
    pub fn published(&self, key: &SpecKey) -> Option<f64> {
        let SpecKey::Known(spec) = key else { return None };
        self.published.get(spec).copied()
    }

    pub fn origin(&self, key: &SpecKey) -> SpecOrigin {
        self.origins.get(key).copied().unwrap_or(SpecOrigin::Recorded)
    }

    pub(super) fn chip(&self) -> Option<&'static Chip> {
        Chip::find(self.number(Spec::GpuChipId)? as u64)
    }

    /// What AMD publishes of the chip, which older files name without its ID.
    pub(super) fn figures(&self) -> Option<Figures> {
        self.chip().or_else(|| Chip::named(&self.model()?).ok())?.figures
    }

    /// `gfx90a` for the target ID `gfx90a:sramecc+:xnack-`.
    pub fn arch_name(&self) -> Option<String> {
        let recorded = self.text(Spec::GpuArch).and_then(|target| target.split(':').next());
        recorded.or_else(|| self.chip().map(|chip| chip.arch.name)).map(|arch| arch.trim().to_lowercase())
    }

    /// `None` also for an architecture that has a name and is not in our table.
    pub fn arch(&self) -> Option<&'static Arch> {
        Arch::named(&self.arch_name()?)
    }

    pub(super) fn has_chiplets(&self) -> bool {
        self.arch().is_some_and(|arch| arch.has_chiplets)
    }

    /// The chip ID comes first: files say `MI300` for an MI325X and `AMD Radeon Graphics` for an MI350X.
    pub fn model(&self) -> Option<String> {
        if let Some(chip) = self.chip() {
            return Some(chip.model.to_owned());
        }
        let recorded = self.text(Spec::GpuModel).map(without_revision);
        match (recorded, self.number(Spec::GpuChipId)) {
            (name, Some(id)) => Some(format!("{} {:#x}", name.unwrap_or("chip"), id as u64)),
            (name, None) => name.map(str::to_owned),
        }
    }

    /// `MI325X (gfx942)`.
    pub fn title(&self) -> String {
        match (self.model(), self.arch_name()) {
            (Some(model), Some(arch)) => format!("{model} ({arch})"),
            (model, arch) => model.or(arch).unwrap_or_else(|| "unknown GPU".into()),
        }
    }

    /// `MI325X (gfx942), 304 CUs`: what differs between chips that metrics must not mix.
    pub fn chip_title(&self) -> String {
        self.number(Spec::CuPerGpu).map_or(self.title(), |cus| format!("{}, {cus} CUs", self.title()))
    }

    /// The first thing that keeps values from this GPU from being compared with those from `new`.
    pub fn difference(&self, new: &Self) -> Option<GpuDifference> {
        let compare = |what, get: &dyn Fn(&Self) -> Option<String>| {
            let show = |gpu| get(gpu).unwrap_or_else(|| "unknown".into());
            (get(self) != get(new)).then(|| GpuDifference { what, old: show(self), new: show(new) })
        };
        let count = |what, spec: Spec| compare(what, &|gpu| gpu.number(spec).map(|count| count.to_string()));
        // rocprofv3 records no partition. The XCDs and CUs then tell it.
        let partition = |what, spec| {
            self.text(spec).and(new.text(spec))?;
            compare(what, &|gpu| gpu.text(spec).map(str::to_uppercase))
        };
        // A stored baseline can have a description that its release could not repair, with a family's name for the model.
        let is_sound = |gpu: &Self| gpu.number(Spec::NumXcd).is_none_or(|xcds| !gpu.are_too_few(xcds));
        let are_sound = is_sound(self) && is_sound(new);
        let names_other_chip =
            are_sound || [self, new].iter().all(|gpu| gpu.model().is_some_and(|model| Chip::named(&model).is_ok()));
        compare("GPU model", &Self::model)
            .filter(|_| names_other_chip)
            .or_else(|| compare("architecture", &Self::arch_name))
            .or_else(|| partition("compute partition", Spec::ComputePartition))
            .or_else(|| partition("memory partition", Spec::MemoryPartition))
            .or_else(|| count("num_xcd", Spec::NumXcd).filter(|_| are_sound))
            .or_else(|| count("number of CUs", Spec::CuPerGpu))
    }
}

/// As the manifest and `info` show it.
impl Serialize for Gpu {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Shown<'a> {
            model: Option<String>,
            arch: Option<String>,
            fields: BTreeMap<&'static str, &'a SpecValue>,
            repairs: &'a [Repair],
            #[serde(skip_serializing_if = "BTreeMap::is_empty")]
            builtin_fields: BTreeMap<&'static str, SpecValue>,
        }
        let shown = Shown {
            model: self.model(),
            arch: self.arch_name(),
            fields: Spec::ALL.iter().filter_map(|&spec| Some((spec.name(), self.get(spec)?))).collect(),
            repairs: &self.repairs,
            builtin_fields: self
                .published
                .iter()
                .map(|(spec, &value)| (spec.name(), SpecValue::Number(value)))
                .collect(),
        };
        shown.serialize(serializer)
    }
}
