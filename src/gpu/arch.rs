//! What pmcdump knows of each GPU architecture. No other file tests an architecture's name.

#[derive(Debug, PartialEq)]
pub struct Arch {
    pub name: &'static str,
    /// The architecture whose built-in metrics serve this one.
    pub metrics_of: &'static str,
    /// The major and minor version that HIP reports, unless another architecture of other metrics has them too.
    pub hip_version: Option<(u32, u32)>,
    /// Whether a GPU consists of several XCDs. One without chiplets counts as one XCD.
    pub has_chiplets: bool,
    pub l2_channels_per_xcd: u32,
    /// How many CUs of a shader engine share a scalar cache.
    pub cus_per_scalar_cache: u32,
    pub max_waves_per_cu: u32,
    pub lds_banks: u32,
    /// Whether it has counters for floating-point operations.
    pub counts_flops: bool,
    /// The fabric counters that rocprofv3 calls `TCC_EA_`, although the metrics call them `TCC_EA0_`.
    pub old_fabric_names: &'static [&'static str],
    /// Counters that AMD's configs use for it although it lacks them.
    pub absent_counters: &'static [&'static str],
}

pub const GFX908: Arch = Arch {
    name: "gfx908",
    metrics_of: "gfx908",
    cus_per_scalar_cache: 3,
    max_waves_per_cu: 40,
    counts_flops: false,
    old_fabric_names: &["TCC_EA_RDREQ", "TCC_EA_RDREQ_32B", "TCC_EA_WRREQ", "TCC_EA_WRREQ_64B"],
    ..GFX90A
};

pub const GFX90A: Arch = Arch {
    name: "gfx90a",
    metrics_of: "gfx90a",
    hip_version: None,
    has_chiplets: false,
    l2_channels_per_xcd: 32,
    cus_per_scalar_cache: 2,
    max_waves_per_cu: 32,
    lds_banks: 32,
    counts_flops: true,
    old_fabric_names: &[],
    absent_counters: &[],
};

pub const GFX942: Arch = Arch {
    name: "gfx942",
    metrics_of: "gfx942",
    hip_version: Some((9, 4)),
    has_chiplets: true,
    l2_channels_per_xcd: 16,
    absent_counters: &["TCP_TCP_LATENCY_sum"],
    ..GFX90A
};

pub const GFX950: Arch = Arch {
    name: "gfx950",
    metrics_of: "gfx950",
    hip_version: Some((9, 5)),
    lds_banks: 64,
    absent_counters: &[],
    ..GFX942
};

pub const ARCHS: &[Arch] =
    &[GFX908, GFX90A, Arch { name: "gfx940", ..GFX942 }, Arch { name: "gfx941", ..GFX942 }, GFX942, GFX950];

impl Arch {
    /// `None` for an architecture that is not an Instinct one, or is newer than this table.
    pub fn named(name: &str) -> Option<&'static Self> {
        ARCHS.iter().find(|arch| arch.name == name)
    }

    /// The L2 channels of its largest chip.
    pub fn most_l2_channels(&self) -> u32 {
        const MAX_XCDS: u32 = 8;
        self.l2_channels_per_xcd * if self.has_chiplets { MAX_XCDS } else { 1 }
    }
}

/// Whether it is in the table, or names a Vega or RDNA architecture.
pub fn is_arch_name(name: &str) -> bool {
    let digits = name.strip_prefix("gfx").unwrap_or_default();
    let is_other =
        digits.len() == 4 && digits.starts_with('1') && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    Arch::named(name).is_some() || is_other || ["900", "906"].contains(&digits)
}
