//! The fields of a GPU description and their spellings.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Serialize;
use strum::{IntoStaticStr, VariantArray};

use crate::util::collections::HashMap;
use crate::util::csv::number;
use crate::util::names::squash;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ValueType {
    Text,
    /// A number that AMD's metrics use, so text in its place is an error.
    Number,
    /// A number that profilers sometimes write with a unit.
    LooseNumber,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Spec {
    GpuArch,
    GpuModel,
    GpuSeries,
    ComputePartition,
    MemoryPartition,
    RocmVersion,
    GpuChipId,
    CuPerGpu,
    SimdPerCu,
    SePerGpu,
    WaveSize,
    MaxWavesPerCu,
    MaxSclk,
    MaxMclk,
    NumXcd,
    TotalL2Chan,
    NumHbmChannels,
    SqcPerGpu,
    LdsBanksPerCu,
    PipesPerGpu,
    #[strum(serialize = "num_gl1c")]
    NumGl1c,
    WorkgroupMaxSize,
    GpuL1,
    GpuL2,
    CurSclk,
    CurMclk,
    HbmBw,
    GpuMemory,
}

impl Spec {
    pub const ALL: &[Self] = <Self as VariantArray>::VARIANTS;

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// What other versions of the profiler call it.
    fn other_name(self) -> Option<&'static str> {
        Some(match self {
            Self::GpuArch => "gpu_soc",
            Self::GpuModel => "name",
            Self::RocmVersion => "host_rocmver",
            Self::GpuChipId => "chip_id",
            Self::CuPerGpu => "numCU",
            Self::SimdPerCu => "numSIMD",
            Self::SePerGpu => "numSE",
            Self::MaxSclk => "sclk",
            Self::MaxMclk => "mclk",
            Self::TotalL2Chan => "L2Banks",
            Self::NumHbmChannels => "num_memory_channels",
            Self::SqcPerGpu => "numSQC",
            Self::LdsBanksPerCu => "LDSBanks",
            Self::PipesPerGpu => "numPipes",
            Self::WorkgroupMaxSize => "maxWorkgroupSize",
            Self::GpuL1 => "L1",
            Self::GpuL2 => "L2",
            _ => return None,
        })
    }

    pub fn value_type(self) -> ValueType {
        match self {
            Self::GpuArch
            | Self::GpuModel
            | Self::GpuSeries
            | Self::ComputePartition
            | Self::MemoryPartition
            | Self::RocmVersion => ValueType::Text,
            Self::GpuChipId
            | Self::WorkgroupMaxSize
            | Self::GpuL1
            | Self::GpuL2
            | Self::CurSclk
            | Self::CurMclk
            | Self::HbmBw
            | Self::GpuMemory => ValueType::LooseNumber,
            _ => ValueType::Number,
        }
    }

    /// By any of its names, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        static BY_NAME: LazyLock<HashMap<String, Spec>> = LazyLock::new(|| {
            let names = |&spec: &Spec| {
                [Some(spec.name()), spec.other_name()].into_iter().flatten().map(move |name| (squash(name), spec))
            };
            Spec::ALL.iter().flat_map(names).collect()
        });
        BY_NAME.get(&squash(name)).copied()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum SpecValue {
    Number(#[serde(serialize_with = "crate::util::json::plain_number")] f64),
    Text(String),
}

/// A field that we know, or any other column of a description. Formulas can use both.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum SpecKey {
    Known(Spec),
    Other(String),
}

impl SpecKey {
    pub fn of(name: &str) -> Self {
        Spec::named(name).map_or_else(|| Self::Other(name.to_lowercase()), Self::Known)
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Known(spec) => spec.name(),
            Self::Other(name) => name,
        }
    }
}

impl From<Spec> for SpecKey {
    fn from(spec: Spec) -> Self {
        Self::Known(spec)
    }
}

/// A field that is present but has no value gets no default.
pub type Specs = BTreeMap<SpecKey, Option<SpecValue>>;

pub struct NotANumber;

/// `None` for a missing value. Profilers write 0 for what they could not find out.
pub fn parse_spec(kind: ValueType, text: &str) -> Result<Option<SpecValue>, NotANumber> {
    if number::means_not_measured(text.as_bytes()) {
        return Ok(None);
    }
    if kind == ValueType::Text {
        return Ok(Some(SpecValue::Text(text.to_owned())));
    }
    let hexadecimal = text.to_lowercase().strip_prefix("0x").and_then(|digits| u32::from_str_radix(digits, 16).ok());
    match hexadecimal.map(f64::from).or_else(|| number::finite(text.as_bytes())) {
        Some(value) if value >= 0.0 => Ok((value != 0.0).then_some(SpecValue::Number(value))),
        _ if kind == ValueType::LooseNumber => Ok(None),
        _ => Err(NotANumber),
    }
}
