//! The terminal or log: results on stdout, everything else on stderr.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::path::Path;
use std::{env, io};

use pmcdump::util::error::{Error, Result};
use pmcdump::util::escape::{printable, printable_lines};
use pmcdump::util::warning::Warning;

/// If stderr is closed, there is nowhere to complain.
pub fn to_stderr(line: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable_lines(&line.to_string()));
}

pub fn warn(warning: &Warning) {
    to_stderr(format_args!("warning: {warning}"));
}

pub fn to_stdout(text: &str) -> Result<()> {
    write_stdout(&printable_lines(text))
}

/// On a terminal, a verdict at the start of a line gets its colour.
pub fn to_stdout_coloured(text: &str) -> Result<()> {
    let has_colour = io::stdout().is_terminal() && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let colours = [("FAIL", 31), ("UNJUDGED", 33), ("PASS", 32)].into_iter().filter(|_| has_colour);
    let paint = |line: &str| {
        let starts = |word: &str| line.strip_prefix(word).is_some_and(|rest| rest.starts_with([' ', ':']));
        match colours.clone().find(|(word, _)| starts(word)) {
            Some((word, colour)) => format!("\x1b[1;{colour}m{word}\x1b[0m{}", &line[word.len()..]),
            None => line.to_owned(),
        }
    };
    write_stdout(&printable_lines(text).split_inclusive('\n').map(paint).collect::<String>())
}

/// A reader that stops early, such as `head`, must not change the exit code.
fn write_stdout(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::writing(Path::new("to standard output"), &error))
        }
        _ => Ok(()),
    }
}

/// Marks a file on GitHub Actions, and does nothing anywhere else. With `on_stderr`, stdout stays JSON.
pub fn annotate(file: &str, line: Option<u64>, title: &str, message: &str, on_stderr: bool) -> Result<()> {
    if env::var_os("GITHUB_ACTIONS").is_none_or(|value| value != "true") {
        return Ok(());
    }
    let data = |text: &str| printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"));
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    // GitHub places an annotation only if its path is relative to the checkout.
    let workspace = env::var_os("GITHUB_WORKSPACE").unwrap_or_default();
    let whole = std::path::absolute(file).unwrap_or_default();
    let within = whole.strip_prefix(&workspace).ok().filter(|_| !workspace.is_empty());
    let file = within.map_or(file.into(), Path::to_string_lossy);
    let line = line.map(|line| format!(",line={line}")).unwrap_or_default();
    let command = format!("::error file={}{line},title={}::{}\n", property(&file), property(title), data(message));
    if on_stderr {
        let _ = io::stderr().write_all(command.as_bytes());
        return Ok(());
    }
    write_stdout(&command)
}
