//! The GPUs of one process, from the JSON that describes each agent.

use serde_json::Value;

use crate::gpu::description::Gpu;
use crate::gpu::spec::{Spec, SpecValue, Specs, ValueType, parse_spec};
use crate::input::machine::agents::{Agent, COLUMNS};
use crate::input::rocpd::database::Database;
use crate::profile::store::launch::Field;
use crate::profile::store::records::Records;
use crate::util::collections::HashSet;
use crate::util::error::Result;

/// Those that ran one of `records`.
pub fn read(database: &Database, suffix: &str, records: &Records) -> Result<Vec<Agent>> {
    let used: HashSet<Option<u64>> = records.configs().map(|config| config.get(Field::Gpu)).collect();
    let mut agents = Vec::new();
    database.select(
        "info_agent",
        suffix,
        &["logical_index", "?type", "?name", "?product_name", "?extdata"],
        "",
        |row| {
            let gpu = database.integer(row, 0)?;
            if !used.contains(&gpu) || database.text(row, 1)? == "CPU" {
                return Ok(());
            }
            let json = Some(database.text(row, 4)?).filter(|text| !text.is_empty()).unwrap_or_else(|| "{}".into());
            let not_json = |error| {
                database.damaged(format_args!("the description of GPU {} is not JSON: {error}", gpu.unwrap_or(0)))
            };
            let json: Value = serde_json::from_str(&json).map_err(not_json)?;
            let mut specs = Specs::new();
            let numbers = COLUMNS.iter().filter(|(_, spec)| spec.value_type() != ValueType::Text);
            let numbers = numbers.map(|(column, spec)| (*spec, &json[column.to_lowercase()]));
            let more = [
                (Spec::WorkgroupMaxSize, &json["workgroup_max_size"]),
                (Spec::MaxMclk, &json["mem_banks"][0]["mem_clk_max"]),
            ];
            for (spec, value) in numbers.chain(more).filter(|(_, value)| !value.is_null()) {
                specs.insert(spec.into(), value.as_f64().filter(|&number| number > 0.0).map(SpecValue::Number));
            }
            for (spec, column) in [(Spec::GpuArch, 2), (Spec::GpuModel, 3)] {
                specs
                    .insert(spec.into(), parse_spec(ValueType::Text, &database.text(row, column)?).unwrap_or_default());
            }
            agents.push(Agent { id: gpu, gpu: Gpu::as_recorded(specs), file: database.path.clone(), other_chip: None });
            Ok(())
        },
    )?;
    Ok(agents)
}
