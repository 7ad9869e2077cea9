//! The form of every JSON document that we write.

use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use crate::util::escape::is_unprintable;
use crate::util::warning::Warning;

/// The `format_version` of reports and manifests. Baselines, which are read back, have their own.
pub const FORMAT_VERSION: u32 = 1;

/// A document with the keys of `body`, and those that every report has.
pub fn report(warnings: &[Warning], body: impl Serialize) -> String {
    #[derive(Serialize)]
    struct Report<T> {
        format_version: u32,
        #[serde(flatten)]
        body: T,
        warnings: Vec<String>,
        /// In the order of `warnings`.
        warning_kinds: Vec<&'static str>,
    }
    document(&Report {
        format_version: FORMAT_VERSION,
        body,
        warnings: warnings.iter().map(Warning::to_string).collect(),
        warning_kinds: warnings.iter().map(|warning| warning.kind).collect(),
    })
}

/// Indented, with a final newline.
pub fn document(value: &impl Serialize) -> String {
    let text = serde_json::to_string_pretty(value).expect("our documents have only text keys");
    // CI runners obey `##[command]` anywhere in a line of output.
    let text = text.replace("##[", r"##\u005b").replace("##vso[", r"##vso\u005b");
    let mut safe = String::with_capacity(text.len() + 1);
    for character in text.chars().chain(['\n']) {
        match character != '\n' && is_unprintable(character) {
            true => safe += &format!("\\u{:04x}", u32::from(character)),
            false => safe.push(character),
        }
    }
    safe
}

/// A part of a document that is not indented, which keeps a file short in a pull request.
pub fn line(value: &impl Serialize) -> Box<RawValue> {
    serde_json::value::to_raw_value(value).expect("our documents have only text keys")
}

pub fn one_line<S: Serializer>(value: &impl Serialize, serializer: S) -> Result<S::Ok, S::Error> {
    line(value).serialize(serializer)
}

/// Writes a whole number without `.0`.
pub fn plain_number<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    let whole = *value as i64;
    if whole as f64 == *value { serializer.serialize_i64(whole) } else { serializer.serialize_f64(*value) }
}
