//! A fault in a config. `lint` lists them all; other commands stop at the first that matters.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::formula::lex::SyntaxError;
use crate::util::error::Error;
use crate::util::escape::quote;
use crate::util::paths::show_path;
use crate::util::yaml;

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub file: Arc<PathBuf>,
    pub line: u64,
}

impl Place {
    pub fn start_of(file: &Path) -> Self {
        Self { file: Arc::new(file.to_owned()), line: 1 }
    }

    pub fn at(&self, line: u64) -> Self {
        Self { file: self.file.clone(), line }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", show_path(&self.file), self.line)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Fault {
    pub place: Place,
    pub metric: Option<String>,
    pub cause: String,
    pub next_step: String,
    /// AMD's analyzer reads past some faults, and so do we, with a warning.
    pub is_fatal: bool,
}

impl Fault {
    pub fn new(place: Place, cause: impl fmt::Display, next_step: impl fmt::Display) -> Self {
        Self { place, metric: None, cause: cause.to_string(), next_step: next_step.to_string(), is_fatal: true }
    }

    pub fn in_yaml(file: &Place, error: yaml::YamlError) -> Self {
        Self::new(file.at(error.line), error.cause, error.next_step)
    }

    pub fn in_formula(place: &Place, source: &str, error: &SyntaxError) -> Self {
        Self::new(place.clone(), error.show(source), &error.next_step)
    }

    pub fn of(self, metric: &str) -> Self {
        Self { metric: Some(metric.to_owned()), ..self }
    }

    pub fn tolerated(self) -> Self {
        Self { is_fatal: false, ..self }
    }

    /// The metric, if there is one, and the cause.
    pub fn message(&self) -> String {
        match &self.metric {
            Some(metric) => format!("{}: {}", quote(metric), self.cause),
            None => self.cause.clone(),
        }
    }

    pub fn to_error(&self) -> Error {
        Error::at(&self.place.file, self.place.line, self.message(), &self.next_step)
    }
}
