//! Warnings as data. Each stage has its own enum of them, and puts them on its result.

use std::fmt;
use std::fmt::Display;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Warning {
    /// The name of the enum's variant. Scripts read it, so a variant keeps its name between releases.
    pub kind: &'static str,
    /// Which run it is about, where a command reads several.
    pub run: Option<String>,
    pub message: String,
}

impl Warning {
    pub fn of<W: Display>(warning: &W) -> Self
    where
        for<'a> &'a W: Into<&'static str>,
    {
        Self { kind: warning.into(), run: None, message: warning.to_string() }
    }
}

impl Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.run {
            Some(run) => write!(f, "{run}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}
