//! `pmcdump -p WORKLOAD`: the counters, metrics and kernel-info files.

use std::fmt;
use std::fmt::Display;
use std::path::{Component, Path};

use pmcdump::analysis::Analysis;
use pmcdump::eval::table::MetricTable;
use pmcdump::input::discover::search::WorkloadFiles;
use pmcdump::outfile::commit::commit;
use pmcdump::outfile::file::OutputFile;
use pmcdump::outfile::outputs::Outputs;
use pmcdump::profile::grouping::Grouping;
use pmcdump::profile::store::ids::DispatchId;
use pmcdump::profile::timing::Timings;
use pmcdump::render::csv::metrics::{MetricLayout, MetricsFile};
use pmcdump::render::csv::{counters, kernel_info};
use pmcdump::render::manifest;
use pmcdump::util::collections::partition::Partition;
use pmcdump::util::error::{Error, Result};
use pmcdump::util::escape::{printable, quote};
use pmcdump::util::paths::{file_name, show_path};
use pmcdump::util::warning::Warning;
use pmcdump::util::wording::{compact, count, percent};
use serde_json::json;

use crate::cli::flags::dump::{Dump, DumpValues};
use crate::cli::session::{Outcome, Session};

const LARGE_FILE_BYTES: usize = 1_000_000_000;

pub fn run(path: &Path, flags: &Dump, session: &Session) -> Result<Outcome> {
    let found = session.discover(path)?;
    let name = flags.name.clone().unwrap_or_else(|| default_name(path, &found));
    let wants = |kind| flags.dump_values.contains(&kind) || flags.dump_values.contains(&DumpValues::All);
    let mut outputs = session.outputs([&found], []);
    let mut create = |wanted: bool, ending: &str| {
        wanted.then(|| create_output(&mut outputs, path, &found, &name, ending, flags)).transpose()
    };
    let files = DumpFiles {
        counters: create(wants(DumpValues::Counter), "counters.csv")?,
        metrics: create(wants(DumpValues::Metric), "metrics.csv")?,
        kernels: create(wants(DumpValues::Kernel), "kernel_info.csv")?,
        manifest: create(flags.manifest, "manifest.json")?,
    };
    session.analyse(found, |analysis| write(files, analysis, &name, flags, session))?;
    Ok(Outcome::Done)
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
enum DumpWarning {
    NoMetrics(Error),
}

impl Display for DumpWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::NoMetrics(error) = self;
        write!(f, "the metrics file has only its header: {}; {}", error.cause, error.next_step)
    }
}

/// Those that were asked for.
struct DumpFiles {
    counters: Option<OutputFile>,
    metrics: Option<OutputFile>,
    kernels: Option<OutputFile>,
    manifest: Option<OutputFile>,
}

fn write(mut files: DumpFiles, analysis: &Analysis, name: &str, flags: &Dump, session: &Session) -> Result<()> {
    let profile = &analysis.profile;
    session.report_on(analysis);
    // A trace has times in place of counters. A counter file without any is from a collection that failed.
    let is_trace = profile.has_times() && !analysis.workload.files.iter().any(|file| file.is_long);
    if !is_trace && (files.counters.is_some() || files.metrics.is_some()) {
        analysis.require_counters()?;
    }
    let dispatches = analysis.select()?;
    // Metrics go first, as they have the most ways to fail.
    if let Some(file) = &mut files.metrics {
        write_metrics(file, analysis, &dispatches, flags, session)?;
    } else if let Some(option) = flags.metrics_option() {
        session.note(format!("hint: {option} only changes the metrics file, which --dump-values leaves out"));
    }
    if let Some(file) = &mut files.counters {
        counters::write(file, profile, &dispatches, &flags.tags, analysis.options.parallelism)?;
    }
    if let Some(file) = &mut files.kernels {
        kernel_info::write(file, profile, &Timings::by_configuration(profile, &dispatches), &flags.tags)?;
    }

    let mut done: Vec<OutputFile> = [files.counters, files.metrics, files.kernels].into_iter().flatten().collect();
    if let Some(file) = files.manifest {
        let text = manifest::render(analysis, recorded_flags(name, flags), &done, &session.warnings())?;
        done.push(file.with(&text)?);
    }
    let written: Vec<String> = done.iter().map(|file| show_path(&file.path)).collect();
    commit(done)?;
    let share =
        if dispatches.len() < profile.dispatch_count() { format!("{} of ", dispatches.len()) } else { String::new() };
    let total = count(profile.dispatch_count(), "dispatch");
    session.note(format!("dumped {share}{total} with {}", count(profile.counters().len(), "counter")));
    written.iter().for_each(|path| session.note(format!("wrote {path}")));
    Ok(())
}

fn default_name(path: &Path, found: &WorkloadFiles) -> String {
    if !path.is_dir() {
        let name = file_name(path);
        let name = Path::new(name.trim_end_matches(".gz").trim_end_matches(".zst"));
        return name.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    }
    // Links keep their names, unless a `..` makes it necessary to follow them.
    let goes_up = found.folder.components().any(|part| part == Component::ParentDir);
    let whole =
        if goes_up { found.folder.canonicalize() } else { std::path::absolute(&found.folder) }.unwrap_or_default();
    let parts: Vec<_> = whole.iter().skip(1).map(|part| part.to_string_lossy()).collect();
    if parts.is_empty() { "workload".into() } else { parts[parts.len().saturating_sub(2)..].join("_") }
}

fn create_output(
    outputs: &mut Outputs,
    path: &Path,
    found: &WorkloadFiles,
    name: &str,
    ending: &str,
    flags: &Dump,
) -> Result<OutputFile> {
    if name.is_empty() || name.contains('/') {
        return Err(Error::new(format!("--name {} is not a file name", quote(name)), "choose the folder with -o"));
    }
    let is_current = |folder: &Path| folder.canonicalize().ok() == Path::new(".").canonicalize().ok();
    if flags.output_dir.is_none() && path.is_dir() && is_current(&found.folder) {
        let next_step = "choose another folder with -o, or pass `-o .` to write here anyway";
        return Err(Error::new("the current folder is the workload, which is not written to unasked", next_step));
    }
    let target = flags.output_dir.clone().unwrap_or_default().join(format!("{name}_{ending}"));
    let mut file = outputs.create(&target, "--name or -o")?;
    if flags.manifest {
        file.keep_hash();
    }
    Ok(file)
}

fn write_metrics(
    file: &mut OutputFile,
    analysis: &Analysis,
    dispatches: &[DispatchId],
    flags: &Dump,
    session: &Session,
) -> Result<()> {
    let is_only_file = flags.dump_values.iter().all(|kind| *kind == DumpValues::Metric);
    let (selected, table) = match analysis.configs() {
        Err(error) if !is_only_file && analysis.catalog()?.configs_if_any()?.is_none() => {
            session.warn([&Warning::of(&DumpWarning::NoMetrics(error))]);
            (
                Vec::new(),
                MetricTable { view: analysis.view(), groups: Partition::singles(Vec::new()), metrics: Vec::new() },
            )
        }
        configs => {
            let selected = configs?.select(&flags.selection.blocks, !flags.selection.no_channels)?;
            session.report_on(analysis);
            let groups = flags.group_by.apply(&analysis.profile, dispatches)?;
            let skips_empty = flags.selection.skip_empty || analysis.profile.counters().len() == 0;
            let table = analysis.metric_table(&selected, groups, skips_empty)?;
            (selected, table)
        }
    };
    let metrics = match flags.layout {
        MetricLayout::Rows => MetricsFile::rows(&selected, &table, flags.group_by, !flags.no_description),
        MetricLayout::Tidy => MetricsFile::tidy(&table, flags.group_by),
        MetricLayout::Wide => MetricsFile::wide(&table, flags.group_by),
    };
    let bytes = metrics.typical_bytes();
    let blank = table.metrics.iter().filter(|metric| metric.is_empty()).count();
    if flags.layout == MetricLayout::Rows && 2 * blank > table.metrics.len() {
        let size = if bytes >= 1_000_000 {
            format!(" (about {} MB)", compact((bytes / 1_000_000) as f64))
        } else {
            String::new()
        };
        let share = percent(100.0 * blank as f64 / table.metrics.len() as f64);
        let fewer = if flags.group_by == Grouping::Dispatch { ", and --group-by kernel writes fewer" } else { "" };
        session.note(format!(
            "hint: {share} of the rows of the metrics file{size} will be blank for lack of inputs; \
             --skip-empty leaves them out{fewer}"
        ));
    }
    if flags.layout != MetricLayout::Wide && bytes > LARGE_FILE_BYTES {
        let size = bytes as f64 / 1e9;
        let other = if flags.group_by == Grouping::Dispatch { "--group-by kernel" } else { "--block" };
        session.note(format!(
            "hint: the metrics file will be about {size:.1} GB; --layout wide or {other} makes it smaller"
        ));
    }
    metrics.write(file, &flags.tags, analysis.options.parallelism)
}

/// For the manifest.
fn recorded_flags(name: &str, flags: &Dump) -> serde_json::Value {
    json!({
        "name": printable(name),
        "dump_values": flags.dump_values.iter().map(ToString::to_string).collect::<Vec<_>>().join(","),
        "group_by": flags.group_by.to_string(),
        "layout": flags.layout.to_string(),
        "block": flags.selection.blocks,
        "no_channels": flags.selection.no_channels,
        "skip_empty": flags.selection.skip_empty,
        "no_description": flags.no_description,
        "tag": flags.tags.iter().map(ToString::to_string).collect::<Vec<_>>(),
        "strict": flags.reading.strict,
    })
}
