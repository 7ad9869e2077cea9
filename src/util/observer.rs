//! How the library tells its caller of doubts and choices as they arise, without printing.

use std::fmt::Display;

pub trait Observer {
    /// A doubt about the result.
    fn warn(&self, warning: &dyn Display);

    /// A choice that was made for the user.
    fn note(&self, note: &dyn Display);
}

impl dyn Observer + '_ {
    /// Runs a stage and passes on its warnings, also when it then fails. `label` starts each.
    pub fn watch<W: Display, T>(&self, label: &str, stage: impl FnOnce(&mut Vec<W>) -> T) -> T {
        let mut warnings = Vec::new();
        let result = stage(&mut warnings);
        warnings.iter().for_each(|warning| self.warn(&format_args!("{label}{warning}")));
        result
    }
}
