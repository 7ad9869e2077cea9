//! Metrics bound to a workload: their values and notes for groups of dispatches.

use crate::config::metric::{CellRole, Content, MAX_TERMS, Metric};
use crate::eval::columns::Columns;
use crate::eval::compile::{Binding, Program};
use crate::eval::remarks::Remarks;
use crate::eval::resolve::CounterResolver;
use crate::eval::run::Results;
use crate::eval::scope::WorkloadScope;
use crate::formula::missing::Missing;
use crate::gpu::description::Gpu;
use crate::gpu::spec::Spec;
use crate::profile::counter_name::split_channel;
use crate::util::collections::IndexSet;
use crate::util::error::{Error, Result};
use crate::util::wording::is_percent;

/// A value that only rounding puts above its peak is not above it.
const ROUNDING: f64 = 1.0 + 1e-12;

pub struct BoundMetric<'a> {
    pub metric: &'a Metric,
    pub(crate) program: Program,
    /// By cell. `None` where there is no formula.
    pub bindings: Vec<Option<Binding>>,
    /// What the whole workload lacks for it, as the start of its note.
    pub absent: IndexSet<Missing>,
    /// Remarks that hold for every group.
    standing: Remarks,
    /// The program's outputs that give the main value and the percent of peak.
    main_output: Option<usize>,
    percent_output: Option<usize>,
    /// The cell that the main value cannot exceed, as an output. For a share there is 100 instead.
    peak_output: Option<usize>,
    is_share: bool,
    /// The size of its expanded formulas.
    terms: usize,
}

/// Binds those of `metrics` that apply: a channel's row needs that channel's counters.
pub fn bind_all<'a>(
    metrics: &[&'a Metric],
    scope: &WorkloadScope,
    columns: &Columns,
    single: bool,
) -> Result<Vec<BoundMetric<'a>>> {
    let channels = columns.profile.channels();
    let mut bound = Vec::<BoundMetric>::new();
    let mut terms = 0;
    for &metric in metrics {
        if metric
            .channel
            .is_none_or(|channel| channels.contains(&channel) && has_channel_counters(metric, columns.counters))
        {
            bound.push(BoundMetric::new(metric, scope, columns, single, channels.len())?);
            terms += bound[bound.len() - 1].terms;
            if terms > MAX_TERMS {
                let cause = "with their variables expanded, the metrics are over the limit of 2,000,000 terms";
                return Err(Error::new(cause, "choose fewer with --block, or shorten the collectables"));
            }
        }
    }
    Ok(bound)
}

/// ROCm 6 records one XCD's worth of channels on an MI300, each summed over the XCDs.
fn is_summed_over_xcds(channels: usize, gpu: &Gpu) -> bool {
    gpu.number(Spec::NumXcd)
        .is_some_and(|xcds| xcds > 1.0 && gpu.number(Spec::TotalL2Chan) == Some(channels as f64 * xcds))
}

fn has_channel_counters(metric: &Metric, counters: CounterResolver) -> bool {
    let names = metric.formulas().flat_map(|(formula, _)| formula.names());
    let mut of_channel = names.filter(|name| split_channel(name).1 == metric.channel).peekable();
    of_channel.peek().is_none() || of_channel.any(|name| counters.find(name).is_some())
}

impl<'a> BoundMetric<'a> {
    /// `single` promises groups of one dispatch. `channels` is how many the workload recorded.
    pub fn new(
        metric: &'a Metric,
        scope: &WorkloadScope,
        columns: &Columns,
        single: bool,
        channels: usize,
    ) -> Result<Self> {
        let mut program = Program::default();
        let mut bindings = Vec::new();
        let mut absent = IndexSet::default();
        let mut terms = 0;
        for cell in &metric.cells {
            let Content::Formula(formula, _) = &cell.content else {
                bindings.push(None);
                continue;
            };
            let expanded = metric.expand(formula, scope)?;
            terms += expanded.nodes.len();
            let binding = program.add(&expanded, columns, single);
            match &binding {
                Binding::Absent(missing) => absent.extend(missing.iter().cloned()),
                Binding::Output(..) => absent.extend(expanded.left_out()),
            }
            bindings.push(Some(binding));
        }
        let standing = Remarks::NO_FORMULA.when(metric.main.is_none_or(|main| bindings[main].is_none()))
            | Remarks::SUMMED_OVER_XCDS.when(metric.channel.is_some() && is_summed_over_xcds(channels, scope.gpu));
        let output_of = |cell: Option<usize>| bindings[cell?].as_ref()?.output();
        let main_output = output_of(metric.main);
        let percent_output = output_of(metric.cells.iter().position(|cell| cell.role == CellRole::PercentOfPeak));
        let peak_output = output_of(metric.cells.iter().position(|cell| cell.role == CellRole::Peak));
        let is_share = is_percent(metric.unit());
        Ok(Self {
            metric,
            program,
            bindings,
            absent,
            standing,
            main_output,
            percent_output,
            peak_output,
            is_share,
            terms,
        })
    }

    /// Whether no dispatch can give it a value. Its peak does not count.
    pub fn is_empty(&self) -> bool {
        let has_output = |binding: &Option<Binding>| binding.as_ref().and_then(Binding::output).is_some();
        let mut cells = self.metric.cells.iter().zip(&self.bindings);
        self.main_output.is_none() && !cells.any(|(cell, binding)| cell.role == CellRole::Value && has_output(binding))
    }

    /// What there is to say about the values of one group.
    #[inline]
    pub fn note(&self, results: &Results, group: usize) -> Note<'_> {
        let get = |output: Option<usize>| output.map_or(f64::NAN, |output| results.get(output, group).0);
        let main = get(self.main_output);
        let most = 100.0 * ROUNDING;
        let is_above_peak =
            get(self.percent_output) > most || main > ROUNDING * get(self.peak_output) || self.is_share && main > most;
        let mut remarks = self.standing | Remarks::ABOVE_PEAK.when(is_above_peak) | Remarks::NEGATIVE.when(main < 0.0);
        for output in self.program.outputs() {
            // One dispatch has no Std Dev, which is worth a remark only if that is the main value.
            remarks |=
                results.get(output, group).1.difference(Remarks::ONE_DISPATCH.when(Some(output) != self.main_output));
        }
        let mut lacking = Vec::new();
        if remarks.contains(Remarks::LACKS_INPUT) {
            let all = self.program.outputs().flat_map(|output| results.lacking(&self.program, output, group));
            lacking.extend(all.collect::<IndexSet<&Missing>>());
        }
        Note { absent: &self.absent, lacking, remarks }
    }
}

/// Why a metric's values are blank, or what to know about them.
pub struct Note<'a> {
    /// What the whole workload lacks.
    absent: &'a IndexSet<Missing>,
    /// What this group lacks.
    lacking: Vec<&'a Missing>,
    pub remarks: Remarks,
}

impl Note<'_> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.remarks.is_empty() && self.absent.is_empty()
    }

    pub fn missing(&self) -> impl Iterator<Item = &Missing> {
        self.absent.iter().chain(self.lacking.iter().copied())
    }
}
