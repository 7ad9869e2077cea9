//! `pmcdump plan`: rocprofv3's input for some rules or metrics.

use pmcdump::analysis::Options;
use pmcdump::gate::rules::Rules;
use pmcdump::gate::subject::Subjects;
use pmcdump::inspect::catalog::Catalog;
use pmcdump::outfile::commit::commit;
use pmcdump::plan::{Need, Plan, kernel_filter, needs_of_report};
use pmcdump::render::plan;
use pmcdump::render::plan::{DEFINITIONS_FILE, JOBS_FILE};
use pmcdump::util::error::{Error, Result};
use pmcdump::util::escape::quote;
use pmcdump::util::observer::Observer;
use pmcdump::util::paths::show_path;
use pmcdump::util::wording::list_inline;

use crate::cli::commands::Outcome;
use crate::cli::console;
use crate::cli::console::Console;
use crate::cli::flags::setup::PlanFlags;

pub fn run(flags: &PlanFlags, options: &Options, console: &Console) -> Result<Outcome> {
    let rules = flags.rules.as_deref().map(|path| Rules::load(path, console)).transpose()?;
    let catalog = Catalog::open(flags.workload.as_deref(), flags.arch.as_deref(), options, console)?;
    let arch = catalog.arch()?;
    let mut needs = rules.as_ref().map_or(Ok(Vec::new()), |rules| needs_of_rules(rules, &catalog, &arch))?;
    if !flags.blocks.is_empty() {
        for metric in catalog.configs()?.select(&flags.blocks, !flags.no_channels)? {
            let name = if metric.channel.is_some() { &metric.table } else { &metric.name };
            needs.push(Need::new(name, &catalog.formulas(metric)?, &arch));
        }
    }
    if flags.report {
        needs.extend(needs_of_report(&catalog)?);
    }
    let plan = Plan::new(&arch, &needs)?;
    let lacking = catalog.lacking(plan.passes.iter().flatten())?;
    if !lacking.is_empty() {
        console.warn(&format_args!("{arch} has no {}, so some metrics will be blank", list_inline(lacking)));
    }
    let of_rules = rules.as_ref().and_then(Rules::patterns).filter(|_| flags.blocks.is_empty() && !flags.report);
    let filter = kernel_filter(&options.filter.kernels).or_else(|| kernel_filter(of_rules?));

    let inputs = catalog.paths();
    let (mut outputs, mut files) = (super::outputs(options, [], inputs.iter().chain(&flags.rules)), Vec::new());
    for (name, text) in
        [(JOBS_FILE, plan::jobs(&plan, filter.as_deref())), (DEFINITIONS_FILE, plan::definitions(&plan)?)]
    {
        let path = flags.output_dir.join(name);
        match text {
            Some(text) => files.push(outputs.create(&path, "-o")?.with(&text)?),
            None if path.exists() => console.note(&format_args!("hint: {} is no part of this plan", show_path(&path))),
            None => {}
        }
    }
    commit(files)?;
    console::to_stdout(&plan::terminal(&plan, &flags.output_dir, filter.as_deref())).map(|()| Outcome::Done)
}

/// rocprofv3 only warns of a counter that it does not know, and the rule would be unjudged after a whole run.
fn needs_of_rules(rules: &Rules, catalog: &Catalog, arch: &str) -> Result<Vec<Need>> {
    let subjects = Subjects::resolve(rules, &catalog.configs()?.definitions.metrics, &catalog.scope()?)?.0;
    let needs: Vec<Need> = rules
        .list
        .iter()
        .zip(&subjects)
        .map(|(rule, subject)| Need::new(&rule.label(), [&subject.formula], arch))
        .collect();
    for (rule, need) in rules.list.iter().zip(&needs) {
        need.events().map_err(|error| Error::at(&rules.path, rule.subject.1, error.cause, error.next_step))?;
    }
    if let Some(counter) = catalog.lacking(needs.iter().flat_map(|need| &need.counters))?.first() {
        let cause = format!("{arch} has no counter {}", quote(counter));
        return Err(Error::in_file(&rules.path, cause, "see the counters of this GPU with `rocprofv3 -L`"));
    }
    Ok(needs)
}
