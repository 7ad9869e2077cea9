//! rocprofv3's `*agent_info.csv`: a row for each CPU and GPU of the machine.

use std::path::{Path, PathBuf};

use super::folder::{Listing, csv_stem};
use super::workload::InputFile;
use crate::profile::gpu::Gpu;
use crate::profile::gpu::spec::{Spec, SpecValue, Specs, ValueType, parse_spec};
use crate::support::collections::HashMap;
use crate::support::error::{Error, Result};
use crate::support::names::squash;
use crate::support::progress::Progress;
use crate::support::table::Table;
use crate::support::wording::list_lines;

const COLUMNS: [(&str, Spec); 10] = [
    ("Name", Spec::GpuArch),
    ("Product_Name", Spec::GpuModel),
    ("Device_Id", Spec::GpuChipId),
    ("Cu_Count", Spec::CuPerGpu),
    ("Simd_Per_Cu", Spec::SimdPerCu),
    ("Num_Shader_Banks", Spec::SePerGpu),
    ("Wave_Front_Size", Spec::WaveSize),
    ("Max_Waves_Per_Cu", Spec::MaxWavesPerCu),
    ("Max_Engine_Clk_Fcompute", Spec::MaxSclk),
    ("Num_Xcc", Spec::NumXcd),
];

/// A GPU that ran dispatches of the workload.
pub struct Agent {
    pub specs: Specs,
    pub info_file: PathBuf,
    counter_file: String,
}

/// What the agent files say, file by file. A file without one is left out.
pub fn read_all(files: &[InputFile]) -> Vec<Result<Vec<Agent>>> {
    let mut listings = HashMap::default();
    let mut info_file = |counter_file: &Path| {
        let (stem, folder) = (csv_stem(counter_file)?, counter_file.parent()?);
        let prefix = stem.strip_suffix("counter_collection").unwrap_or_default();
        listings
            .entry(folder.to_owned())
            .or_insert_with(|| Listing::of(folder))
            .find(&format!("{prefix}agent_info.csv"))
    };
    files.iter().filter_map(|file| Some(agents_of(file, &info_file(&file.found.path)?))).collect()
}

/// Files from different chips cannot be one workload, whatever is asked of them.
pub fn require_one_chip<'a>(agents: impl Iterator<Item = &'a Agent> + Clone) -> Result<()> {
    let chip = |agent: &Agent| {
        let gpu = Gpu::as_recorded(agent.specs.clone());
        format!("{}, {} CUs", gpu.title(), gpu.number(Spec::CuPerGpu).unwrap_or(0.0) as u64)
    };
    let first = agents.clone().next().map(chip);
    if agents.clone().all(|agent| Some(chip(agent)) == first) {
        return Ok(());
    }
    let files = list_lines(agents.map(|agent| format!("{}: {}", agent.counter_file, chip(agent))));
    Err(Error::new(
        format!("the counter files come from different chips:{files}"),
        "keep each chip's files in its own folder",
    ))
}

fn agents_of(file: &InputFile, info_file: &Path) -> Result<Vec<Agent>> {
    let gpus = read_gpus(info_file)?;
    let mut agents = Vec::new();
    for &id in &file.gpus {
        let named = id.and_then(|id| {
            if file.counts_gpus_only { gpus.get(id as usize) } else { gpus.iter().find(|gpu| gpu.0 == Some(id as f64)) }
        });
        // Where all GPUs are alike, it does not matter which one ran.
        let alike = gpus.first().filter(|first| gpus.iter().all(|gpu| gpu.1 == first.1));
        let (_, specs) = named.or(alike).ok_or_else(|| {
            let next_step = "use the agent_info file of the same run, or delete it and pass --specs-correction";
            Error::in_file(info_file, "no row describes the GPU that ran the dispatches", next_step)
        })?;
        agents.push(Agent {
            specs: specs.clone(),
            info_file: info_file.to_owned(),
            counter_file: file.found.name.clone(),
        });
    }
    Ok(agents)
}

/// The GPU rows, each with its node ID.
fn read_gpus(path: &Path) -> Result<Vec<(Option<f64>, Specs)>> {
    let mut table = Table::open(path, &Progress::default(), |name| squash(name) == "agenttype")?
        .ok_or_else(|| Error::at(path, 1, "found no header with an Agent_Type column", "restore rocprofv3's file"))?;
    let names: Vec<String> = table.header.names.iter().map(|name| squash(name)).collect();
    let find = |wanted: &str| names.iter().position(|name| *name == squash(wanted));
    let (agent_type, node) = (find("Agent_Type"), find("Logical_Node_Id").or_else(|| find("Node_Id")));
    let mut gpus = Vec::new();
    while let Some(row) = table.next_row()? {
        if !agent_type.is_some_and(|column| row.cells.bare(column).eq_ignore_ascii_case(b"GPU")) {
            continue;
        }
        let mut found = Specs::new();
        for (column, spec) in COLUMNS.iter().filter_map(|&(name, spec)| Some((find(name)?, spec))) {
            let value = match spec.value_type() {
                ValueType::Text => parse_spec(ValueType::Text, &row.cells.text(column)).unwrap_or_default(),
                _ => row.number(column)?.filter(|&number| number > 0.0).map(SpecValue::Number),
            };
            found.insert(spec.into(), value);
        }
        gpus.push((node.map(|column| row.number(column)).transpose()?.flatten(), found));
    }
    Ok(gpus)
}
