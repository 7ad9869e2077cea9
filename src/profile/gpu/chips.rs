//! AMD Instinct models by PCI device ID.

pub struct Chip {
    pub model: &'static str,
    pub arch: &'static str,
    /// The physical device, then its virtual function if it has one.
    ids: &'static [u64],
    /// XCDs (chiplets) by compute partition.
    xcds: &'static [(&'static str, u32)],
}

const EIGHT_XCDS: &[(&str, u32)] = &[("SPX", 8), ("DPX", 4), ("QPX", 2), ("CPX", 1)];
const SIX_XCDS: &[(&str, u32)] = &[("SPX", 6), ("TPX", 2), ("CPX", 1)];
const FOUR_XCDS: &[(&str, u32)] = &[("SPX", 4), ("DPX", 2), ("CPX", 1)];

const fn chip(model: &'static str, arch: &'static str, ids: &'static [u64], xcds: &'static [(&str, u32)]) -> Chip {
    Chip { model, arch, ids, xcds }
}

const CHIPS: &[Chip] = &[
    chip("MI100", "gfx908", &[0x738c], &[]),
    chip("MI210", "gfx90a", &[0x740f], &[]),
    chip("MI250 or MI250X", "gfx90a", &[0x740c], &[]),
    chip("MI250X", "gfx90a", &[0x7408], &[]),
    chip("MI300A", "gfx942", &[0x74a0, 0x74b4], SIX_XCDS),
    chip("MI300X", "gfx942", &[0x74a1, 0x74b5], EIGHT_XCDS),
    chip("MI300X HF", "gfx942", &[0x74a9, 0x74bd], EIGHT_XCDS),
    chip("MI308X", "gfx942", &[0x74a2, 0x74b6], FOUR_XCDS),
    chip("MI308X HF", "gfx942", &[0x74a8, 0x74bc], FOUR_XCDS),
    chip("MI325X", "gfx942", &[0x74a5, 0x74b9], EIGHT_XCDS),
    chip("MI350X", "gfx950", &[0x75a0, 0x75b0], EIGHT_XCDS),
    chip("MI355X", "gfx950", &[0x75a3, 0x75b3], EIGHT_XCDS),
    chip("MI358", "gfx950", &[0x75a2, 0x75b2], EIGHT_XCDS),
    chip("MI350P", "gfx950", &[0x75a8, 0x75b8], FOUR_XCDS),
];

impl Chip {
    pub fn find(id: u64) -> Option<&'static Self> {
        CHIPS.iter().find(|chip| chip.ids.contains(&id))
    }

    pub fn xcds(&self, partition: &str) -> Option<u32> {
        self.xcds.iter().find(|(name, _)| name.eq_ignore_ascii_case(partition)).map(|(_, xcds)| *xcds)
    }
}
