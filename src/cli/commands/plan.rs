//! `pmcdump plan`: rocprofv3's input for some rules or metrics.

use pmcdump::eval::catalog::Catalog;
use pmcdump::gate::rules::Rules;
use pmcdump::outfile::commit::commit;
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

pub fn run(flags: &PlanFlags, session: &Session) -> Result<Outcome> {
    let rules = flags.rules.as_deref().map(Rules::load).transpose()?;
    let workload = flags.workload.as_deref().map(|path| session.discover(path)).transpose()?;
    let mut outputs = session.outputs(&workload, &flags.rules);
    let plan = session.with_catalog(workload, flags.arch.as_deref(), |catalog, _| {
        make_plan(flags, rules.as_ref(), catalog, session)
    })?;

    let of_rules = rules.as_ref().and_then(Rules::patterns).filter(|_| flags.blocks.is_empty() && !flags.report);
    let filter = kernel_filter(&session.options.filter.kernels).or_else(|| kernel_filter(of_rules?));
    let jobs = plan.as_ref().map(|plan| plan::jobs(plan, filter.as_deref()));
    let definitions = plan.as_ref().map(plan::definitions).transpose()?.flatten();
    let mut files = Vec::new();
    for (name, text) in [(JOBS_FILE, jobs), (DEFINITIONS_FILE, definitions)] {
        let path = flags.output_dir.join(name);
        match text {
            Some(text) => files.push(outputs.create(&path, "-o")?.with(&text)?),
            None if path.exists() => session.note(format!("hint: {} is no part of this plan", show_path(&path))),
            None => {}
        }
    }
    commit(files)?;
    let text =
        plan.map_or(plan::TRACE_IS_ENOUGH.into(), |plan| plan::terminal(&plan, &flags.output_dir, filter.as_deref()));
    console::to_stdout(&text).map(|()| Outcome::Done)
}

fn make_plan(flags: &PlanFlags, rules: Option<&Rules>, catalog: &Catalog, session: &Session) -> Result<Option<Plan>> {
    let mut needs = rules.map_or(Ok(Vec::new()), |rules| needs::of_rules(rules, catalog))?;
    let of_rules = needs.len();
    if !flags.blocks.is_empty() {
        needs.extend(needs::of_metrics(&catalog.configs()?.select(&flags.blocks, !flags.no_channels)?, catalog)?);
    }
    if flags.report {
        needs.extend(needs::of_report(catalog)?);
    }
    let absent = needs::absent(&needs, catalog)?;
    let arch = catalog.gpu.arch_name().unwrap_or_default();
    // rocprofv3 only warns of a counter that it does not know, and the rule would be unjudged after a whole run.
    let mut in_rules = needs[..of_rules].iter().flat_map(|need| &need.counters).map(|name| split_channel(name).0);
    if let Some((rules, counter)) = rules.zip(in_rules.find(|name| absent.contains(name))) {
        let cause = format!("{arch} has no counter {}", quote(counter));
        return Err(Error::in_file(&rules.path, cause, "see the counters of this GPU with `rocprofv3 -L`"));
    }
    let plan = Plan::new(&catalog.gpu, &needs)?;
    if !absent.is_empty() {
        session.warn([&Warning::of(&PlanWarning::AbsentCounters { arch, counters: list_inline(absent) })]);
    }
    Ok(plan)
}
