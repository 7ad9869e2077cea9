//! A progress bar for work that turns out to be long. A log never sees it.

use std::sync::{Arc, Once};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use pmcdump::util::progress::Meter;

const SHOWN_AFTER: Duration = Duration::from_millis(300);

pub fn meter(label: String, total: u64) -> Meter {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%");
    let bar = ProgressBar::with_draw_target(Some(total), ProgressDrawTarget::hidden())
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_message(label)
        .with_finish(ProgressFinish::AndClear);
    let shown = Once::new();
    Arc::new(move |amount| {
        if bar.elapsed() > SHOWN_AFTER {
            // This target draws only when stderr is a terminal.
            shown.call_once(|| bar.set_draw_target(ProgressDrawTarget::stderr()));
        }
        bar.inc(amount);
    })
}
