//! Measures the runs that `check`, `baseline` and `init` are given, one at a time.

use std::path::PathBuf;

use pmcdump::analysis::Analysis;
use pmcdump::input::discover::search::WorkloadFiles;
use pmcdump::profile::store::ids::DispatchId;
use pmcdump::util::error::Result;

use crate::cli::session::{Role, Session};

/// The workloads of one side.
pub struct RunList<'a> {
    pub workloads: Vec<WorkloadFiles>,
    pub paths: Vec<PathBuf>,
    /// What warnings call one of them, if the command has another side.
    pub side: Option<&'a str>,
    pub is_baseline: bool,
    pub has_other_side: bool,
}

impl RunList<'_> {
    pub fn discover(paths: &[PathBuf], session: &Session) -> Result<Self> {
        let workloads = paths.iter().map(|path| session.discover(path)).collect::<Result<_>>()?;
        Ok(Self { workloads, paths: paths.to_vec(), side: None, is_baseline: false, has_other_side: false })
    }

    /// `work` gets each workload with the dispatches that the filters admit.
    pub fn each<T>(
        self,
        session: &Session,
        mut work: impl FnMut(&Analysis, &[DispatchId]) -> Result<T>,
    ) -> Result<Vec<T>> {
        let is_repeated = self.workloads.len() > 1;
        let read = |(files, number): (WorkloadFiles, usize)| {
            let label = match is_repeated {
                true => Some(format!("{} {number}", self.side.unwrap_or("run"))),
                false => self.side.map(str::to_owned),
            };
            // `--pid` names the processes of some runs only.
            let role = Role { label: label.as_deref(), is_baseline: self.is_baseline || number > 1 };
            session.analyse_as((is_repeated || self.has_other_side).then_some(role), files, |analysis| {
                // A filter may match nothing in a baseline, as the pattern of a renamed kernel does.
                let admitted = || Ok(analysis.options.filter.admitted(&analysis.profile));
                work(analysis, &if self.is_baseline { admitted() } else { analysis.select() }?)
            })
        };
        self.workloads.into_iter().zip(1..).map(read).collect()
    }
}
