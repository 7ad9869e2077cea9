//! The one error type: a cause and the step that the user should take next.

use std::fmt::Display;
use std::path::Path;
use std::{fmt, io};

use crate::util::paths::show_path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq)]
pub struct Error {
    pub cause: String,
    pub next_step: String,
    /// The input was readable and did not pass, which has its own exit code.
    pub is_failed_check: bool,
}

impl Error {
    pub fn new(cause: impl Display, next_step: impl Display) -> Self {
        Self { cause: cause.to_string(), next_step: next_step.to_string(), is_failed_check: false }
    }

    pub fn in_file(path: &Path, cause: impl Display, next_step: impl Display) -> Self {
        Self::new(format!("{}: {cause}", show_path(path)), next_step)
    }

    pub fn at(path: &Path, line: u64, cause: impl Display, next_step: impl Display) -> Self {
        Self::new(format!("{}:{line}: {cause}", show_path(path)), next_step)
    }

    pub fn reading(path: &Path, error: &io::Error) -> Self {
        let next_step = match error.kind() {
            io::ErrorKind::PermissionDenied => "give this user permission to read it",
            _ => "check the path",
        };
        Self::new(format!("cannot read {}: {error}", show_path(path)), next_step)
    }

    pub fn writing(path: &Path, error: &io::Error) -> Self {
        use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        let next_step = match error.kind() {
            StorageFull | QuotaExceeded | FileTooLarge => "free some space, or write to another disk",
            _ => "choose a place that this user can write to",
        };
        Self::new(format!("cannot write {}: {error}", show_path(path)), next_step)
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n  help: {}", self.cause, self.next_step)
    }
}
