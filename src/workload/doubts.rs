//! Warnings about values that are readable but implausible.

use super::counter_name::is_accumulator;
use super::multiplex::Fill;
use super::timestamp::Timestamp;
use super::view::{Column, View};
use super::{Dispatch, Workload};
use crate::support::error::Warnings;
use crate::support::wording::{count, list_inline};

pub fn warn(workload: &Workload, warnings: &mut Warnings) {
    let among = |test: &dyn Fn(&Dispatch) -> bool| workload.dispatches.iter().filter(|dispatch| test(dispatch)).count();
    let mut warn_of = |dispatches: usize, message: &dyn Fn(String) -> String| {
        if dispatches > 0 {
            warnings.push(message(count(dispatches, "dispatch")));
        }
    };
    warn_of(among(&|Dispatch { launch, .. }| [launch.start, launch.end].contains(&Timestamp::Rounded)), &|which| {
        format!(
            "a spreadsheet rounded the timestamps of {which}, so they count as missing; use the profiler's own file"
        )
    });
    let is_reversed = |Dispatch { launch, .. }: &Dispatch| {
        launch.start.time().zip(launch.end.time()).is_some_and(|(start, end)| end < start)
    };
    warn_of(among(&is_reversed), &|which| {
        format!("End_Timestamp is before Start_Timestamp in {which}, so the duration counts as missing")
    });

    let counters = workload.counters();
    if !counters.is_empty() && workload.all().all(|dispatch| workload.reads_only_zeros(dispatch)) {
        warnings.push("every counter is 0; the profiler probably had no access to the GPU's counters".into());
    } else if let Some(id) = workload.find_counter("GRBM_GUI_ACTIVE") {
        let view = View { workload, fill: &Fill::default() };
        let is_idle = |&dispatch: &u32| {
            view.read(Column::Counter { id, prefer: None }, dispatch).is_some_and(|reading| reading.value == 0.0)
        };
        warn_of(workload.all().filter(is_idle).count(), &|which| {
            format!("GRBM_GUI_ACTIVE is 0 in {which}, so metrics per cycle have no value there")
        });
    }

    let orphans: Vec<&str> = counters.iter().map(|&(_, name)| name).filter(|name| is_accumulator(name)).collect();
    if !orphans.is_empty() {
        warnings.push(format!(
            "cannot tell which level counter {} belongs to, so no metric uses it; keep the profiler's column order",
            list_inline(orphans)
        ));
    }
}
