//! Which process of the job each process of a pass repeats.

use crate::profile::store::ids::{KernelId, ProcessId};
use crate::profile::store::launch::{Field, ProcessKey};
use crate::profile::store::recording::{Pass, Process};
use crate::profile::store::records::Records;
use crate::util::collections::{HashMap, HashSet, IndexSet};

/// A rank, a GPU if passes are joined on it, and a kernel that ran there.
type Work = (u32, Option<u64>, KernelId);

#[derive(Clone, Copy)]
pub(super) struct Partner {
    pub process: ProcessId,
    /// Whether it is the very same process, which has replayed its kernels.
    pub is_replay: bool,
}

/// The processes that the passes so far have shown.
#[derive(Default)]
pub(super) struct Job {
    /// By `ProcessId`.
    pub ranks: Vec<u32>,
    /// Those of the first pass that has the process.
    pub pids: Vec<Option<u64>>,
    /// `None` where several have the same.
    by_owner: HashMap<(u32, ProcessKey), Option<ProcessId>>,
    by_label: HashMap<(u32, String), Option<ProcessId>>,
    by_work: HashMap<Work, IndexSet<ProcessId>>,
}

impl Job {
    /// A partner for each process of the pass, which is a new one if there is none, and whether one is a guess.
    pub fn pair(&mut self, records: &Records, pass: &Pass, on_gpu: bool) -> (Vec<Partner>, bool) {
        let works: Vec<_> = pass.processes.iter().map(|process| work(records, process, on_gpu)).collect();
        let mut taken = HashSet::default();
        let by_evidence = |(process, work)| self.recognize(process, work).filter(|known| taken.insert(known.process));
        let mut partners: Vec<Option<Partner>> = pass.processes.iter().zip(&works).map(by_evidence).collect();
        let is_guess = self.pair_by_order(&works, &mut partners, taken);
        let settle = |(process, partner): (&Process, Option<Partner>)| {
            let partner = partner.unwrap_or(Partner { process: ProcessId::new(self.ranks.len()), is_replay: false });
            self.remember(records, process, partner.process);
            partner
        };
        (pass.processes.iter().zip(partners).map(settle).collect(), is_guess)
    }

    /// By its PID or its file's name. Containers reuse both, so it must also do some of the same work.
    fn recognize(&self, process: &Process, work: &IndexSet<Work>) -> Option<Partner> {
        let fits = |known: &Option<ProcessId>| {
            known.filter(|known| work.iter().any(|each| self.by_work.get(each).is_some_and(|all| all.contains(known))))
        };
        let same = self.by_owner.get(&(process.rank, process.key)).and_then(fits);
        let named = || self.by_label.get(&(process.rank, process.label.clone()?)).and_then(fits);
        Some(Partner { process: same.or_else(named)?, is_replay: same.is_some() })
    }

    /// Gives each of the rest the first free process that did its rarest work. True if there was a choice.
    fn pair_by_order(
        &self,
        works: &[IndexSet<Work>],
        partners: &mut [Option<Partner>],
        mut taken: HashSet<ProcessId>,
    ) -> bool {
        // For each work of the rest: how many of them do it, and the free processes that did, last first.
        let mut rivals = HashMap::<Work, (usize, Vec<ProcessId>)>::default();
        for each in works.iter().zip(&*partners).filter(|(_, partner)| partner.is_none()).flat_map(|(work, _)| work) {
            let free = || self.by_work.get(each).into_iter().flatten().rev().filter(|known| !taken.contains(*known));
            rivals.entry(*each).or_insert_with(|| (0, free().copied().collect())).0 += 1;
        }
        let mut is_guess = rivals.values().any(|(claims, free)| claims * free.len() > 1);
        for (work, partner) in works.iter().zip(partners).filter(|(_, partner)| partner.is_none()) {
            let mut choices = Vec::new();
            for each in work {
                let Some((_, free)) = rivals.get_mut(each) else { continue };
                while free.pop_if(|known| taken.contains(known)).is_some() {}
                choices.extend(free.last().map(|&known| (free.len(), known)));
            }
            is_guess |= choices.iter().any(|choice| choice.1 != choices[0].1);
            *partner = choices.into_iter().min().map(|(_, process)| Partner { process, is_replay: false });
            taken.extend(partner.map(|partner| partner.process));
        }
        is_guess
    }

    fn remember(&mut self, records: &Records, process: &Process, id: ProcessId) {
        if id.index() == self.ranks.len() {
            self.ranks.push(process.rank);
            self.pids.push(process.pid);
        }
        let only = |known: &mut Option<ProcessId>| *known = known.filter(|&known| known == id);
        if process.key.is_known() {
            only(self.by_owner.entry((process.rank, process.key)).or_insert(Some(id)));
        }
        if let Some(label) = &process.label {
            only(self.by_label.entry((process.rank, label.clone())).or_insert(Some(id)));
        }
        for (rank, gpu, kernel) in work(records, process, true) {
            for gpu in [gpu, None] {
                self.by_work.entry((rank, gpu, kernel)).or_default().insert(id);
            }
        }
    }
}

fn work(records: &Records, process: &Process, on_gpu: bool) -> IndexSet<Work> {
    let configs = records.configs_in(&process.configs);
    configs.map(|config| (process.rank, config.get(Field::Gpu).filter(|_| on_gpu), config.kernel)).collect()
}
