//! The files that a report's options may name. Each is opened before the work and rendered after it.

use std::path::Path;

use pmcdump::outfile::commit::commit;
use pmcdump::outfile::file::OutputFile;
use pmcdump::outfile::outputs::Outputs;
use pmcdump::util::error::Result;

use crate::cli::flags::reports::FormatFlags;

pub struct ReportFiles {
    markdown: Option<OutputFile>,
    html: Option<OutputFile>,
}

impl ReportFiles {
    pub fn open(outputs: &mut Outputs, formats: &FormatFlags, html: Option<&Path>) -> Result<Self> {
        Ok(Self {
            markdown: formats.markdown.as_deref().map(|path| outputs.append(path, "--markdown")).transpose()?,
            html: html.map(|path| outputs.create(path, "--html")).transpose()?,
        })
    }

    /// `other` is put in place with them.
    pub fn write(
        self,
        other: Option<OutputFile>,
        markdown: impl FnOnce() -> String,
        html: impl FnOnce() -> String,
    ) -> Result<()> {
        let files =
            [other.map(Ok), self.html.map(|file| file.with(&html())), self.markdown.map(|file| file.with(&markdown()))];
        commit(files.into_iter().flatten().collect::<Result<_>>()?)
    }
}
