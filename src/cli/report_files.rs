//! The files that a report's options may name. Each is opened before the work and rendered after it.

use std::path::Path;

use pmcdump::outfile::commit::commit;
use pmcdump::outfile::file::OutputFile;
use pmcdump::outfile::outputs::Outputs;
use pmcdump::util::error::Result;

use crate::cli::flags::reports::FormatFlags;

pub struct ReportFiles {
    pub markdown: Option<OutputFile>,
    pub html: Option<OutputFile>,
}

impl ReportFiles {
    pub fn open(outputs: &mut Outputs, formats: &FormatFlags, html: Option<&Path>) -> Result<Self> {
        Ok(Self {
            markdown: formats.markdown.as_deref().map(|path| outputs.append(path, "--markdown")).transpose()?,
            html: html.map(|path| outputs.create(path, "--html")).transpose()?,
        })
    }

    /// The `others` are put in place with them.
    pub fn write(
        self,
        mut others: Vec<OutputFile>,
        markdown: impl FnOnce() -> String,
        html: impl FnOnce() -> String,
    ) -> Result<()> {
        others.extend(self.html.map(|file| file.with(&html())).transpose()?);
        others.extend(self.markdown.map(|file| file.with(&markdown())).transpose()?);
        commit(others)
    }
}
