//! What a report is about, and the warnings that go with it.

use serde::Serialize;

use crate::gpu::description::Gpu;
use crate::util::escape::shorten_middle;
use crate::util::json;
use crate::util::warning::Warning;
use crate::util::wording::count;

const MAX_NAME_CHARS: usize = 80;
/// The log has them all.
const MAX_WARNINGS: usize = 10;

pub struct Heading {
    /// `--title`, or else the workload's name.
    pub title: String,
    pub baseline: Option<String>,
    pub gpu: Option<String>,
    pub warnings: Vec<Warning>,
    pub is_strict: bool,
}

impl Heading {
    pub fn on(self, gpu: &Gpu) -> Self {
        Self { gpu: (!gpu.is_unknown()).then(|| gpu.title()), ..self }
    }

    pub fn short_title(&self) -> String {
        shorten_middle(&self.title, MAX_NAME_CHARS)
    }

    /// `new against old, on MI325X (gfx942)`.
    pub fn about(&self) -> String {
        let part = |before: &str, text: &Option<String>| {
            text.as_ref().map(|text| format!("{before} {}", shorten_middle(text, MAX_NAME_CHARS))).unwrap_or_default()
        };
        self.short_title() + &part(" against", &self.baseline) + &part(", on", &self.gpu)
    }

    /// Why the command exits 1, whatever its results are.
    pub fn strict_failure(&self) -> Option<String> {
        let warnings = self.warnings.len();
        (self.is_strict && warnings > 0).then(|| format!("--strict fails on {}", count(warnings, "warning")))
    }

    /// A JSON report with the title, the keys of `body` and the warnings.
    pub fn json(&self, body: impl Serialize) -> String {
        #[derive(Serialize)]
        struct Titled<'a, T> {
            title: &'a str,
            #[serde(flatten)]
            body: T,
        }
        json::report(&self.warnings, Titled { title: &self.title, body })
    }

    pub fn warning_lines(&self) -> impl ExactSizeIterator<Item = String> {
        self.warnings.iter().take(MAX_WARNINGS).map(|warning| format!("Warning: {warning}"))
    }
}
