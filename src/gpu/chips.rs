//! AMD Instinct models by PCI device ID, with their published figures.

use crate::gpu::arch::{Arch, GFX90A, GFX908, GFX942, GFX950};
use crate::gpu::spec::{Spec, SpecValue, Specs};
use crate::util::names::squash;
use crate::util::wording::list_inline;

#[derive(Debug)]
pub struct Chip {
    pub model: &'static str,
    pub arch: &'static Arch,
    /// The physical device, then its virtual function if it has one.
    ids: &'static [u64],
    /// XCDs (chiplets) by compute partition.
    xcds: &'static [(&'static str, u32)],
    /// `None` where AMD publishes none.
    pub figures: Option<Figures>,
}

/// Of one unpartitioned GPU. An MI250 is two.
#[derive(Debug, Clone, Copy)]
pub struct Figures {
    cus: u32,
    shader_engines: u32,
    /// In MHz.
    pub clock: u32,
    pub memory_clock: u32,
    /// Each moves 32 bytes per memory clock.
    pub hbm_channels: u32,
}

const EIGHT_XCDS: &[(&str, u32)] = &[("SPX", 8), ("DPX", 4), ("QPX", 2), ("CPX", 1)];
const SIX_XCDS: &[(&str, u32)] = &[("SPX", 6), ("TPX", 2), ("CPX", 1)];
const FOUR_XCDS: &[(&str, u32)] = &[("SPX", 4), ("DPX", 2), ("CPX", 1)];

const fn chip(model: &'static str, arch: &'static Arch, ids: &'static [u64], xcds: &'static [(&str, u32)]) -> Chip {
    Chip { model, arch, ids, xcds, figures: None }
}

const CHIPS: &[Chip] = &[
    chip("MI100", &GFX908, &[0x738c], &[]).with([120, 8, 1502, 1200, 32]),
    chip("MI210", &GFX90A, &[0x740f], &[]).with([104, 8, 1700, 1600, 32]),
    chip("MI250 or MI250X", &GFX90A, &[0x740c], &[]).with([104, 8, 1700, 1600, 32]),
    chip("MI250X", &GFX90A, &[0x7408], &[]).with([110, 8, 1700, 1600, 32]),
    chip("MI300A", &GFX942, &[0x74a0, 0x74b4], SIX_XCDS).with([228, 24, 2100, 1300, 128]),
    chip("MI300X", &GFX942, &[0x74a1, 0x74b5], EIGHT_XCDS).with([304, 32, 2100, 1300, 128]),
    chip("MI300X HF", &GFX942, &[0x74a9, 0x74bd], EIGHT_XCDS),
    chip("MI308X", &GFX942, &[0x74a2, 0x74b6], FOUR_XCDS),
    chip("MI308X HF", &GFX942, &[0x74a8, 0x74bc], FOUR_XCDS),
    chip("MI325X", &GFX942, &[0x74a5, 0x74b9], EIGHT_XCDS).with([304, 32, 2100, 1500, 128]),
    chip("MI350X", &GFX950, &[0x75a0, 0x75b0], EIGHT_XCDS).with([256, 32, 2200, 2000, 128]),
    chip("MI355X", &GFX950, &[0x75a3, 0x75b3], EIGHT_XCDS).with([256, 32, 2400, 2000, 128]),
    chip("MI358", &GFX950, &[0x75a2, 0x75b2], EIGHT_XCDS),
    chip("MI350P", &GFX950, &[0x75a8, 0x75b8], FOUR_XCDS).with([128, 16, 2200, 2000, 64]),
];

impl Chip {
    const fn with(self, [cus, shader_engines, clock, memory_clock, hbm_channels]: [u32; 5]) -> Self {
        Self { figures: Some(Figures { cus, shader_engines, clock, memory_clock, hbm_channels }), ..self }
    }

    pub fn find(id: u64) -> Option<&'static Self> {
        CHIPS.iter().find(|chip| chip.ids.contains(&id))
    }

    /// In any letter case, and with or without a revision such as `_A1`.
    pub fn named(model: &str) -> Result<&'static Self, String> {
        let name = |chip: &Self| chip.model.split(" or ").next().unwrap_or_default();
        let wanted = squash(without_revision(model.trim()));
        let found = CHIPS.iter().find(|chip| squash(name(chip)) == wanted);
        found.ok_or_else(|| format!("use one of {}, or --specs-correction", list_inline(CHIPS.iter().map(name))))
    }

    pub fn id(&self) -> u64 {
        self.ids[0]
    }

    /// How many XCDs give this many CUs on any chip of the architecture whose figures are published.
    pub fn xcds_with(cus: f64, arch: &Arch) -> Option<f64> {
        let chips = CHIPS.iter().filter(|chip| chip.arch.metrics_of == arch.metrics_of);
        let per_xcd = chips.filter_map(|chip| Some(chip.figures?.cus / chip.xcds("SPX")?));
        per_xcd.map(|per_xcd| cus / f64::from(per_xcd)).find(|xcds| xcds.fract() == 0.0)
    }

    pub fn xcds(&self, partition: &str) -> Option<u32> {
        self.xcds.iter().find(|(name, _)| name.eq_ignore_ascii_case(partition)).map(|(_, xcds)| *xcds)
    }

    /// What an agent file of this chip would say.
    pub fn specs(&self) -> Specs {
        let published = self.figures.into_iter().flat_map(|figures| {
            [
                (Spec::CuPerGpu, figures.cus),
                (Spec::SePerGpu, figures.shader_engines),
                (Spec::MaxSclk, figures.clock),
                (Spec::MaxMclk, figures.memory_clock),
            ]
        });
        let numbers = [
            (Spec::GpuChipId, self.id() as u32),
            (Spec::NumXcd, self.xcds("SPX").unwrap_or(1)),
            (Spec::SimdPerCu, 4),
            (Spec::WaveSize, 64),
            (Spec::MaxWavesPerCu, self.arch.max_waves_per_cu),
        ];
        let numbers =
            published.chain(numbers).map(|(spec, value)| (spec.into(), Some(SpecValue::Number(value.into()))));
        numbers.chain([(Spec::GpuArch.into(), Some(SpecValue::Text(self.arch.name.into())))]).collect()
    }
}

/// `_A0` and `_A1` are revisions of one model.
pub fn without_revision(model: &str) -> &str {
    model.trim_end_matches("_A0").trim_end_matches("_A1")
}
