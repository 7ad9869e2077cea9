//! `pmcdump plan`: rocprofv3's input for some rules or metrics.

use std::collections::BTreeSet;
use std::path::Path;

use pmcdump::eval::catalog::Catalog;
use pmcdump::gate::rules::{Rules, file as rules_file};
use pmcdump::input::discover::search::WorkloadFiles;
use pmcdump::outfile::commit::commit;
use pmcdump::plan::profiler::{ExtraCounters, Profiler};
use pmcdump::plan::{Plan, PlanWarning, kernel_filter, needs};
use pmcdump::profile::counter_name::split_channel;
use pmcdump::render::plan;
use pmcdump::render::plan::{DEFINITIONS_FILE, JOBS_FILE};
use pmcdump::util::error::{Error, Result};
use pmcdump::util::escape::quote;
use pmcdump::util::paths::show_path;
use pmcdump::util::warning::Warning;
use pmcdump::util::wording::list_inline;

use crate::cli::console;
use crate::cli::flags::setup::PlanFlags;
use crate::cli::session::{Outcome, Session};

/// What a plan must collect.
#[derive(Default)]
pub struct Wanted<'a> {
    pub rules: Option<&'a Rules>,
    pub blocks: &'a [String],
    pub no_channels: bool,
    pub report: bool,
    /// For rocprofv3's kernels, in place of one from `--kernel` or from the rules.
    pub filter: Option<String>,
}

pub fn run(flags: &PlanFlags, session: &Session) -> Result<Outcome> {
    let rules = flags.rules.as_deref().map(rules_file::load).transpose()?;
    let workload = flags.workload.as_deref().map(|path| session.discover(path)).transpose()?;
    let wanted = Wanted {
        rules: rules.as_ref(),
        blocks: &flags.blocks,
        no_channels: flags.no_channels,
        report: flags.report,
        filter: None,
    };
    let (plan, filter) = write_plan(&wanted, workload, flags.arch.as_deref(), &flags.output_dir, session)?;
    let text =
        plan.map_or(plan::TRACE_IS_ENOUGH.into(), |plan| plan::terminal(&plan, &flags.output_dir, filter.as_deref()));
    console::to_stdout(&text).map(|()| Outcome::Done)
}

/// For the GPU of `workload`, or else `arch`, or else `--gpu`. Gives the plan, if a counter is needed, and its filter.
pub fn write_plan(
    wanted: &Wanted,
    workload: Option<WorkloadFiles>,
    arch: Option<&str>,
    folder: &Path,
    session: &Session,
) -> Result<(Option<Plan>, Option<String>)> {
    let mut outputs = session.outputs(&workload, wanted.rules.map(|rules| &rules.path));
    let (plan, rules) = session.with_catalog(workload, arch, |catalog, _| {
        if wanted.rules.is_some_and(|rules| rules.list.iter().any(|rule| !rule.archs.is_empty())) {
            catalog.gpu.require_arch()?;
        }
        let rules = wanted.rules.map(|rules| rules.for_gpu(&catalog.gpu));
        Ok((make_plan(wanted, rules.as_ref(), catalog, session)?, rules))
    })?;
    let of_rules = rules.as_ref().and_then(Rules::patterns).filter(|_| wanted.blocks.is_empty() && !wanted.report);
    let filter = wanted
        .filter
        .clone()
        .or_else(|| kernel_filter(&session.options.filter.kernels))
        .or_else(|| kernel_filter(of_rules?));
    let jobs = plan.as_ref().map(|plan| plan::jobs(plan, filter.as_deref()));
    let definitions = plan.as_ref().map(plan::definitions).transpose()?.flatten();
    let mut files = Vec::new();
    for (name, text) in [(JOBS_FILE, jobs), (DEFINITIONS_FILE, definitions)] {
        let path = folder.join(name);
        match text {
            Some(text) => files.push(outputs.create(&path, "-o")?.with(&text)?),
            None if path.exists() => session.note(format!("hint: {} is no part of this plan", show_path(&path))),
            None => {}
        }
    }
    commit(files).map(|()| (plan, filter))
}

fn make_plan(wanted: &Wanted, rules: Option<&Rules>, catalog: &Catalog, session: &Session) -> Result<Option<Plan>> {
    let mut needs = rules.map_or(Ok(Vec::new()), |rules| needs::of_rules(rules, catalog))?;
    let of_rules = needs.len();
    if !wanted.blocks.is_empty() {
        needs.extend(needs::of_metrics(&catalog.configs()?.select(wanted.blocks, !wanted.no_channels)?, catalog)?);
    }
    if wanted.report {
        needs.extend(needs::of_report(catalog)?);
    }
    if needs.iter().all(|need| need.counters.is_empty()) {
        return Ok(None);
    }
    needs.iter().try_for_each(|need| need.events().map(drop))?;
    let profiler = Profiler::new(catalog)?;
    let arch = profiler.arch().name.to_owned();
    let mut extra = ExtraCounters::default();
    let mut absent = BTreeSet::new();
    for (index, need) in needs.iter_mut().enumerate() {
        let cannot_be_collected =
            |name: &mut String| profiler.definitions(name).map(|needed| extra.extend(needed)).is_none();
        absent.extend(need.counters.extract_if(.., cannot_be_collected).map(|name| split_channel(&name).0.to_owned()));
        // The rule would be unjudged after a whole run.
        if let Some((rules, counter)) = rules.filter(|_| index < of_rules).zip(absent.first()) {
            let cause = format!("rocprofv3 cannot collect {} on {arch}", quote(counter));
            return Err(Error::at(
                &rules.path,
                rules.list[index].quantity.1,
                cause,
                "see the counters of this GPU with `rocprofv3 -L`",
            ));
        }
    }
    let warning = PlanWarning::AbsentCounters { arch, counters: list_inline(&absent) };
    if needs.iter().all(|need| need.counters.is_empty()) {
        return Err(Error::new(warning, "choose other metrics"));
    }
    if !absent.is_empty() {
        session.warn([&Warning::of(&warning)]);
    }
    Plan::new(profiler.arch(), &needs, extra).map(Some)
}
