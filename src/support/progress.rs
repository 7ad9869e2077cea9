//! A progress bar for work that turns out to be long. A log never sees it.

use std::sync::{Arc, Once};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

const SHOWN_AFTER: Duration = Duration::from_millis(300);

/// How a stage may use the machine.
#[derive(Clone, Copy)]
pub struct Pace {
    pub threads: usize,
    pub shows_progress: bool,
}

#[derive(Clone, Default)]
pub struct Progress(Option<Arc<(ProgressBar, Once)>>);

impl Progress {
    pub fn new(pace: Pace, label: String, total: u64) -> Self {
        Self(pace.shows_progress.then(|| {
            let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%");
            let bar = ProgressBar::with_draw_target(Some(total), ProgressDrawTarget::hidden())
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
                .with_message(label)
                .with_finish(ProgressFinish::AndClear);
            Arc::new((bar, Once::new()))
        }))
    }

    pub fn advance(&self, amount: u64) {
        let Some((bar, shown)) = self.0.as_deref() else { return };
        if bar.elapsed() > SHOWN_AFTER {
            // This target draws only when stderr is a terminal.
            shown.call_once(|| bar.set_draw_target(ProgressDrawTarget::stderr()));
        }
        bar.inc(amount);
    }
}
