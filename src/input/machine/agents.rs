//! rocprofv3's `*agent_info.csv`: a row for each CPU and GPU of the machine.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::gpu::description::Gpu;
use crate::gpu::spec::{Spec, SpecValue, Specs, ValueType, parse_spec};
use crate::input::discover::folder::Listing;
use crate::input::discover::names;
use crate::profile::store::launch::{Field, hash_guid};
use crate::profile::store::records::Records;
use crate::util::collections::HashMap;
use crate::util::csv::table::Table;
use crate::util::error::{Error, Result};
use crate::util::names::squash;
use crate::util::progress::Progress;

pub const COLUMNS: [(&str, Spec); 10] = [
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
    pub id: Option<u64>,
    pub gpu: Gpu,
    pub file: PathBuf,
    /// The chip that it would be if the profiler had numbered its agents in the other way.
    pub other_chip: Option<String>,
}

/// Finds the agent files of counter files. Each folder is listed once.
#[derive(Default)]
pub struct AgentFiles(HashMap<PathBuf, Listing>);

impl AgentFiles {
    /// Empty without an agent file.
    pub fn agents_of(&mut self, counter_file: &Path, records: &Records, counts_gpus_only: bool) -> Result<Vec<Agent>> {
        let folder = counter_file.parent().unwrap_or(Path::new("."));
        let listing = self.0.entry(folder.to_owned()).or_insert_with(|| Listing::of(folder));
        let name = format!("{}_agent_info.csv", names::prefix(counter_file));
        let Some(path) = listing.find(name.trim_start_matches('_')) else { return Ok(Vec::new()) };
        let rows = read_gpus(&path)?;
        let used = records.configs().map(|config| (config.get(Field::Gpu), config.get(Field::Guid)));
        let agent = |(gpu, guid)| {
            // `rocpd convert` lists the agents of each process.
            let is_of_process = |row: &&GpuRow| row.guid.zip(guid).is_none_or(|(left, right)| left == right);
            let of_process: Vec<&GpuRow> = rows.iter().filter(is_of_process).collect();
            identify(gpu, &of_process, counts_gpus_only, &path)
        };
        used.collect::<BTreeSet<_>>().into_iter().map(agent).collect()
    }
}

fn identify(gpu: Option<u64>, rows: &[&GpuRow], counts_gpus_only: bool, path: &Path) -> Result<Agent> {
    let by = |number: usize| rows.iter().find(|row| gpu.is_some_and(|id| row.numbers[number] == Some(id as f64)));
    let (named, absolute) =
        if counts_gpus_only { (gpu.and_then(|id| rows.get(id as usize)), None) } else { (by(0), by(1)) };
    // Where all GPUs are alike, it does not matter which one ran.
    let alike = rows.first().filter(|first| rows.iter().all(|row| row.specs == first.specs));
    let row = named.or(absolute).or(alike).ok_or_else(|| {
        let next_step = "use the agent_info file of the same run, or delete it and pass --gpu MODEL";
        Error::in_file(path, "no row describes the GPU that ran the dispatches", next_step)
    })?;
    let title = |row: &GpuRow| Gpu::as_recorded(row.specs.clone()).chip_title();
    let other_chip = absolute.map(|other| title(other)).filter(|other| *other != title(row));
    Ok(Agent { id: gpu, gpu: Gpu::as_recorded(row.specs.clone()), file: path.to_owned(), other_chip })
}

struct GpuRow {
    /// `Logical_Node_Id`, and `Node_Id`, which `--agent-index absolute` goes by.
    numbers: [Option<f64>; 2],
    guid: Option<u64>,
    specs: Specs,
}

fn read_gpus(path: &Path) -> Result<Vec<GpuRow>> {
    let mut table = Table::open(path, &Progress::default(), |name| squash(name) == "agenttype")?
        .ok_or_else(|| Error::at(path, 1, "found no header with an Agent_Type column", "restore rocprofv3's file"))?;
    let names: Vec<String> = table.header.names.iter().map(|name| squash(name)).collect();
    let find = |wanted: &str| names.iter().position(|name| *name == squash(wanted));
    let agent_type = find("Agent_Type");
    let guid = find("Guid");
    let nodes = ["Logical_Node_Id", "Node_Id"].map(find);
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
        let [logical, absolute] = nodes.map(|column| column.map_or(Ok(None), |column| row.number(column)));
        let guid = guid.map(|column| hash_guid(row.cells.bare(column)));
        gpus.push(GpuRow { numbers: [logical?, absolute?], guid, specs: found });
    }
    Ok(gpus)
}
