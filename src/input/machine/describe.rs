//! Which GPU a workload ran on, from the files that describe it.

use std::path::{Path, PathBuf};

use crate::gpu::description::Gpu;
use crate::input::discover::folder::find_file;
use crate::input::machine::sysinfo;
use crate::input::warning::InputWarning;
use crate::input::workload::Workload;
use crate::profile::filter::Filter;
use crate::util::collections::{HashMap, HashSet, IndexMap, IndexSet, group_by};
use crate::util::error::{Error, Result};
use crate::util::paths::relative;
use crate::util::wording::{list_inline, list_lines};

/// What the files say, which may be nothing.
pub struct RecordedGpu {
    pub gpu: Gpu,
    /// `sysinfo.csv` has the layout of the caches. An agent file does not.
    pub has_cache_layout: bool,
    pub files: Vec<PathBuf>,
}

/// Whether it ran on several chips. Files that give one GPU ID two chips are no one workload.
pub fn has_several_chips(workload: &Workload) -> Result<bool> {
    let mut chips = HashMap::<_, (String, &str)>::default();
    for file in workload.chosen_files() {
        for agent in file.agents.iter().flatten() {
            let this = (agent.gpu.chip_title(), file.found.name.as_str());
            let first = chips.entry((file.found.rank, agent.id)).or_insert_with(|| this.clone());
            if first.0 != this.0 {
                let files = list_lines([&*first, &this].map(|(chip, file)| format!("{file}: {chip}")));
                let cause = format!("the counter files have different chips under one GPU ID:{files}");
                return Err(Error::new(cause, "keep each chip's files in its own folder"));
            }
        }
    }
    Ok(chips.values().map(|(chip, _)| chip).collect::<HashSet<_>>().len() > 1)
}

/// Of the GPUs that `filter` admits.
pub fn describe_gpu(workload: &Workload, filter: &Filter, warnings: &mut Vec<InputWarning>) -> Result<RecordedGpu> {
    struct Seen {
        gpu: Gpu,
        has_cache_layout: bool,
        places: IndexSet<String>,
    }
    let mut chips = IndexMap::<String, Seen>::default();
    let mut files = IndexSet::default();
    let mut add = |gpu: &Gpu, has_cache_layout, file: &Path, place: String| {
        let new = || Seen { gpu: gpu.clone(), has_cache_layout, places: IndexSet::default() };
        chips.entry(gpu.chip_title()).or_insert_with(new).places.insert(place);
        files.insert(file.to_owned());
    };
    for (home, files_there) in group_by(workload.chosen_files(), |file| &file.found.home) {
        if let Some(path) = find_file(home, "sysinfo.csv") {
            add(&Gpu::as_recorded(sysinfo::read(&path, warnings)?), true, &path, relative(&path, &workload.folder));
            continue;
        }
        for file in files_there {
            let agents = file.agents.as_ref().map_err(Error::clone)?;
            for agent in agents.iter().filter(|agent| filter.admits_gpu(agent.id)) {
                add(&agent.gpu, false, &agent.file, format!("GPU {}", agent.id.unwrap_or_default()));
                if let Some(other) = &agent.other_chip {
                    warnings.push(InputWarning::AgentIndex { chip: agent.gpu.chip_title(), other: other.clone() });
                }
            }
        }
    }
    let (gpu, has_cache_layout) = if chips.len() > 1 {
        (Gpu::of_several(chips.into_iter().map(|(chip, seen)| (chip, list_inline(seen.places))).collect()), true)
    } else {
        chips.pop().map(|(_, seen)| (seen.gpu, seen.has_cache_layout)).unwrap_or_default()
    };
    Ok(RecordedGpu { gpu, has_cache_layout, files: files.into_iter().collect() })
}
