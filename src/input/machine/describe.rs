//! Which GPU a workload ran on, from the files that describe it.

use std::path::{Path, PathBuf};

use crate::gpu::description::Description;
use crate::gpu::spec::Specs;
use crate::input::discover::folder::find_file;
use crate::input::machine::agents::{Agent, chip_title};
use crate::input::machine::sysinfo;
use crate::input::warning::InputWarning;
use crate::input::workload::{InputFile, Workload};
use crate::profile::filter::Filter;
use crate::util::collections::{HashMap, HashSet, IndexMap, IndexSet, group_by};
use crate::util::error::{Error, Result};
use crate::util::paths::relative;
use crate::util::wording::{list_inline, list_lines};

impl Workload {
    fn chosen_files(&self) -> impl Iterator<Item = &InputFile> {
        self.chosen.iter().map(|file| &self.files[file.index()])
    }

    /// Whether it ran on several chips. Files that give one GPU ID two chips are no one workload.
    pub(crate) fn has_several_chips(&self) -> Result<bool> {
        let mut chips = HashMap::<_, (String, &str)>::default();
        for file in self.chosen_files() {
            for agent in file.agents.iter().flatten() {
                let own = (chip_title(&agent.specs), file.found.name.as_str());
                let first = chips.entry((file.found.rank, agent.gpu)).or_insert_with(|| own.clone());
                if first.0 != own.0 {
                    let files = list_lines([&*first, &own].map(|(chip, file)| format!("{file}: {chip}")));
                    let cause = format!("the counter files have different chips under one GPU ID:{files}");
                    return Err(Error::new(cause, "keep each chip's files in its own folder"));
                }
            }
        }
        Ok(chips.values().map(|(chip, _)| chip).collect::<HashSet<_>>().len() > 1)
    }

    /// What is recorded of the GPUs that `filter` admits, which may be nothing, and the files that say so.
    pub fn describe_gpu(
        &self,
        filter: &Filter,
        warnings: &mut Vec<InputWarning>,
    ) -> Result<(Description, Vec<PathBuf>)> {
        let (mut chips, mut files) =
            (IndexMap::<String, (Description, IndexSet<String>)>::default(), IndexSet::default());
        let mut add = |specs: &Specs, has_cache_layout, file: &Path, place: String| {
            let new =
                || (Description { specs: specs.clone(), has_cache_layout, chips: Vec::new() }, IndexSet::default());
            chips.entry(chip_title(specs)).or_insert_with(new).1.insert(place);
            files.insert(file.to_owned());
        };
        for (home, own) in group_by(self.chosen_files(), |file| &file.found.home) {
            if let Some(path) = find_file(home, "sysinfo.csv") {
                add(&sysinfo::read(&path, warnings)?, true, &path, relative(&path, &self.folder));
                continue;
            }
            for file in own {
                let agents = file.agents.as_ref().map_err(Error::clone)?;
                for Agent { gpu, specs, file, other_chip } in agents.iter().filter(|agent| filter.admits_gpu(agent.gpu))
                {
                    add(specs, false, file, format!("GPU {}", gpu.unwrap_or_default()));
                    let doubt =
                        |other: &String| InputWarning::AgentIndex { chip: chip_title(specs), other: other.clone() };
                    warnings.extend(other_chip.as_ref().map(doubt));
                }
            }
        }
        let description = match chips.len() {
            0 | 1 => chips.pop().map(|(_, (description, _))| description).unwrap_or_default(),
            _ => Description::of_several(
                chips.into_iter().map(|(chip, (_, places))| (chip, list_inline(places))).collect(),
            ),
        };
        Ok((description, files.into_iter().collect()))
    }
}
