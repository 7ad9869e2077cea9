//! The terminal or log: results on stdout, everything else on stderr.

use std::cell::RefCell;
use std::env;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use pmcdump::support::collections::IndexSet;
use pmcdump::support::error::{Error, Result};
use pmcdump::support::observer::Observer;

#[derive(Default)]
pub struct Console {
    is_quiet: bool,
    /// Every warning that was printed.
    warnings: RefCell<IndexSet<String>>,
    /// `check` loads the same configs for two workloads, and says so once.
    last_note: RefCell<String>,
}

/// If stderr is closed, there is nowhere to complain.
pub fn to_stderr(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// A reader that stops early, such as `head`, must not change the exit code.
pub fn to_stdout(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::writing(Path::new("to standard output"), &error))
        }
        _ => Ok(()),
    }
}

pub fn stdout_has_colour() -> bool {
    io::stdout().is_terminal() && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

impl Console {
    pub fn new(is_quiet: bool) -> Self {
        Self { is_quiet, ..Self::default() }
    }

    pub fn warnings(&self) -> Vec<String> {
        self.warnings.borrow().iter().cloned().collect()
    }
}

impl Observer for Console {
    fn warn(&self, warning: &dyn Display) {
        if self.warnings.borrow_mut().insert(warning.to_string()) {
            to_stderr(format_args!("warning: {warning}"));
        }
    }

    fn note(&self, note: &dyn Display) {
        let line = note.to_string();
        if self.last_note.replace(line.clone()) != line && !self.is_quiet {
            to_stderr(line);
        }
    }
}

/// A workflow command that marks a file on GitHub Actions. Empty anywhere else.
pub fn annotation(file: &str, line: Option<u64>, title: &str, message: &str) -> String {
    if env::var_os("GITHUB_ACTIONS").is_none_or(|value| value != "true") {
        return String::new();
    }
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    // GitHub places an annotation only if its path is relative to the checkout.
    let workspace = env::var_os("GITHUB_WORKSPACE").unwrap_or_default();
    let whole = std::path::absolute(file).unwrap_or_default();
    let within = whole.strip_prefix(&workspace).ok().filter(|_| !workspace.is_empty());
    let file = within.map_or(file.into(), Path::to_string_lossy);
    let line = line.map(|line| format!(",line={line}")).unwrap_or_default();
    format!("::error file={}{line},title={}::{}\n", property(&file), property(title), data(message))
}
