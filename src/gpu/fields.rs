//! The fields of a GPU description and their spellings.

use serde::Serialize;

use crate::support::names::squash;
use crate::support::table::number;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ValueType {
    Text,
    /// A number that AMD's metrics use, so text in its place is an error.
    Number,
    /// A number that profilers sometimes write with a unit.
    LooseNumber,
}

/// Our name first.
const FIELDS: &[(ValueType, &[&str])] = &[
    (ValueType::Text, &["gpu_arch", "gpu_soc"]),
    (ValueType::Text, &["gpu_model", "name"]),
    (ValueType::Text, &["gpu_series"]),
    (ValueType::Text, &["compute_partition"]),
    (ValueType::Text, &["memory_partition"]),
    (ValueType::Text, &["rocm_version", "host_rocmver"]),
    (ValueType::LooseNumber, &["gpu_chip_id", "chip_id"]),
    (ValueType::Number, &["cu_per_gpu", "numCU"]),
    (ValueType::Number, &["simd_per_cu", "numSIMD"]),
    (ValueType::Number, &["se_per_gpu", "numSE"]),
    (ValueType::Number, &["wave_size"]),
    (ValueType::Number, &["max_waves_per_cu"]),
    (ValueType::Number, &["max_sclk", "sclk"]),
    (ValueType::Number, &["max_mclk", "mclk"]),
    (ValueType::Number, &["num_xcd"]),
    (ValueType::Number, &["total_l2_chan", "L2Banks"]),
    (ValueType::Number, &["num_hbm_channels", "num_memory_channels"]),
    (ValueType::Number, &["sqc_per_gpu", "numSQC"]),
    (ValueType::Number, &["lds_banks_per_cu", "LDSBanks"]),
    (ValueType::Number, &["pipes_per_gpu", "numPipes"]),
    (ValueType::LooseNumber, &["workgroup_max_size", "maxWorkgroupSize"]),
    (ValueType::LooseNumber, &["gpu_l1", "L1"]),
    (ValueType::LooseNumber, &["gpu_l2", "L2"]),
    (ValueType::LooseNumber, &["cur_sclk"]),
    (ValueType::LooseNumber, &["cur_mclk"]),
    (ValueType::LooseNumber, &["hbm_bw"]),
    (ValueType::LooseNumber, &["gpu_memory"]),
];

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum SpecValue {
    Number(#[serde(serialize_with = "crate::support::json::plain_number")] f64),
    Text(String),
}

pub struct Known {
    pub name: &'static str,
    pub kind: ValueType,
    /// Whether it was asked for by our name. Newer files have both `l2_banks`, per XCD, and `total_l2_chan`.
    pub is_own_name: bool,
}

pub fn known(name: &str) -> Option<Known> {
    let name = squash(name);
    FIELDS.iter().find_map(|&(kind, spellings)| {
        let rank = spellings.iter().position(|spelling| squash(spelling) == name)?;
        Some(Known { name: spellings[0], kind, is_own_name: rank == 0 })
    })
}

pub fn names() -> impl Iterator<Item = &'static str> {
    FIELDS.iter().map(|(_, spellings)| spellings[0])
}

/// The name that a field is stored under.
pub fn key(name: &str) -> String {
    known(name).map_or_else(|| name.to_lowercase(), |field| field.name.to_owned())
}

pub struct NotANumber;

/// `None` for a missing value. Profilers write 0 for what they could not find out.
pub fn parse(kind: ValueType, text: &str) -> Result<Option<SpecValue>, NotANumber> {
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
