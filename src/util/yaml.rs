//! YAML as a tree with line numbers. The only file that knows the YAML library.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::{DuplicateKeyPolicy, NonFiniteFloatPolicy, Spanned, UserMessageFormatter};

use crate::util::decode::decode;
use crate::util::error::{Error, Result};
use crate::util::escape::shorten;

const MAX_BYTES: usize = 16 << 20;

#[derive(Debug, Clone, PartialEq)]
pub struct Yaml {
    pub value: YamlValue,
    pub line: u64,
    /// The text of a number or a boolean as it stands in the file: `1.10` is not `1.1` in a name.
    written: Option<String>,
    bytes: Option<Range<usize>>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum YamlValue {
    Null,
    Bool(bool),
    /// A string, or a number in its plain form.
    Text(String),
    List(Vec<Yaml>),
    /// In file order, with repeated keys.
    Map(Vec<Entry>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub key: String,
    pub line: u64,
    pub node: Yaml,
    key_bytes: Option<Range<usize>>,
}

impl Yaml {
    /// The last of repeated keys counts, as in PyYAML, which AMD's files are written for.
    pub fn get(&self, key: &str) -> Option<&Yaml> {
        self.entries().iter().rfind(|entry| entry.key == key).map(|entry| &entry.node)
    }

    pub fn entries(&self) -> &[Entry] {
        match &self.value {
            YamlValue::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn items(&self) -> &[Yaml] {
        match &self.value {
            YamlValue::List(items) => items,
            _ => &[],
        }
    }

    /// A string or a number, as written.
    pub fn text(&self) -> Option<&str> {
        self.plain().and(self.scalar())
    }

    /// As `text`, but `1_000` and `0x3e8` are `1000`.
    pub fn plain(&self) -> Option<&str> {
        match &self.value {
            YamlValue::Text(text) => Some(text.trim()),
            _ => None,
        }
    }

    /// As `text`, and a boolean too.
    pub fn scalar(&self) -> Option<&str> {
        self.written.as_deref().or(self.plain())
    }

    fn recover_text(&mut self, source: &str) {
        self.written = self.bytes.take().and_then(|bytes| source.get(bytes)).map(str::to_owned);
        match &mut self.value {
            YamlValue::List(items) => items.iter_mut().for_each(|item| item.recover_text(source)),
            YamlValue::Map(entries) => entries.iter_mut().for_each(|entry| {
                entry.node.recover_text(source);
                if let Some(key) = entry.key_bytes.take().and_then(|bytes| source.get(bytes)) {
                    key.clone_into(&mut entry.key);
                }
            }),
            _ => {}
        }
    }

    pub fn is_null(&self) -> bool {
        self.value == YamlValue::Null
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, YamlValue::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, YamlValue::List(_))
    }
}

pub struct YamlError {
    pub line: u64,
    pub cause: String,
    pub next_step: &'static str,
}

/// A file's bytes, cut just past the size that `parse` refuses.
pub fn read_bounded(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.map_err(|error| Error::reading(path, &error))?;
    Ok(bytes)
}

pub fn load(path: &Path) -> Result<Yaml> {
    parse(&read_bounded(path)?).map_err(|error| Error::at(path, error.line, error.cause, error.next_step))
}

pub fn parse(bytes: &[u8]) -> Result<Yaml, YamlError> {
    let whole_file = |cause: String| YamlError { line: 1, cause, next_step: "check that this is the right file" };
    if bytes.len() > MAX_BYTES {
        return Err(whole_file("the YAML file is over the limit of 16 MiB".into()));
    }
    let source = decode(bytes).map_err(|error| whole_file(error.to_string()))?;
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        duplicate_keys: DuplicateKeyPolicy::PassThrough,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
    };
    let mut document: Yaml = serde_saphyr::from_str_with_options(&source, options).map_err(|error| {
        let line = error.location().map_or(1, |location| location.line().max(1));
        let message = shorten(&error.render_with_formatter(&UserMessageFormatter), 200);
        if error.budget_breach().is_some() {
            let cause = format!("the YAML is over the limit on size and nesting, with aliases expanded: {message}");
            return YamlError { line, cause, next_step: "write it with fewer aliases and less nesting" };
        }
        let next_step = "fix the YAML at or just before that line; indent with spaces, and quote text that has `: `";
        YamlError { line, cause: format!("not valid YAML: {message}"), next_step }
    })?;
    document.recover_text(&source);
    Ok(document)
}

impl<'de> Deserialize<'de> for Yaml {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Spanned { value: Parsed { value, is_converted }, referenced, defined } =
            Spanned::deserialize(deserializer)?;
        let place = defined.span().byte_offset().zip(defined.span().byte_len()).filter(|_| is_converted);
        let bytes = place.map(|(start, length)| start as usize..(start + length) as usize);
        Ok(Self { value, line: referenced.line().max(1), written: None, bytes })
    }
}

struct Parsed {
    value: YamlValue,
    /// Whether the library has dropped its text.
    is_converted: bool,
}

impl<'de> Deserialize<'de> for Parsed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}

fn kept<E>(value: YamlValue) -> Result<Parsed, E> {
    Ok(Parsed { value, is_converted: false })
}

fn converted<E>(value: YamlValue) -> Result<Parsed, E> {
    Ok(Parsed { value, is_converted: true })
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = Parsed;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a YAML value")
    }

    fn visit_unit<E>(self) -> Result<Parsed, E> {
        kept(YamlValue::Null)
    }

    fn visit_none<E>(self) -> Result<Parsed, E> {
        kept(YamlValue::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Parsed, E> {
        converted(YamlValue::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Parsed, E> {
        converted(YamlValue::Text(value.to_string()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Parsed, E> {
        converted(YamlValue::Text(value.to_string()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Parsed, E> {
        converted(YamlValue::Text(value.to_string()))
    }

    fn visit_str<E>(self, value: &str) -> Result<Parsed, E> {
        kept(YamlValue::Text(value.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Parsed, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            items.push(item);
        }
        kept(YamlValue::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Parsed, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, node)) = map.next_entry::<Yaml, Yaml>()? {
            let text = key.text().unwrap_or_default().to_owned();
            entries.push(Entry { key: text, line: key.line, node, key_bytes: key.bytes });
        }
        kept(YamlValue::Map(entries))
    }
}

impl YamlValue {
    /// As YAML on one line.
    pub fn to_flow(&self) -> String {
        match self {
            Self::Null => "null".into(),
            Self::Bool(value) => value.to_string(),
            // The tree does not tell a number from a string, and AMD's files have numbers.
            Self::Text(text)
                if text.parse::<f64>().is_ok_and(|number| number.is_finite() && number.to_string() == *text) =>
            {
                text.clone()
            }
            Self::Text(text) => scalar(text.trim()),
            Self::List(items) => {
                format!("[{}]", items.iter().map(|item| item.value.to_flow()).collect::<Vec<_>>().join(", "))
            }
            Self::Map(entries) => {
                let entry = |entry: &Entry| format!("{}: {}", scalar(&entry.key), entry.node.value.to_flow());
                format!("{{{}}}", entries.iter().map(entry).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

/// Text as a YAML scalar, in quotes unless no reader could take it for anything else.
pub fn scalar(text: &str) -> String {
    const OTHER_TYPES: [&str; 11] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n", "inf", "nan"];
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphabetic() || "($".contains(first))
        && !text.ends_with(' ')
        && text.chars().all(|each| each.is_ascii_alphanumeric() || " _()$+-*/.=!<>".contains(each))
        && !OTHER_TYPES.contains(&text.to_lowercase().as_str());
    // A JSON string is a YAML one.
    if is_plain { text.to_owned() } else { crate::util::json::document(&text).trim_end().to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scalar_keeps_its_own_text() {
        let document = parse("é: [128_128, &a 1.10, *a, 0x10, 1e3, true, '007'] # x\n2.50: 1".as_bytes()).ok().unwrap();
        let items = document.get("é").unwrap().items();
        let written: Vec<_> = items.iter().filter_map(Yaml::scalar).collect();
        assert_eq!(written, ["128_128", "1.10", "1.10", "0x10", "1e3", "true", "007"]);
        assert_eq!([0, 3].map(|at| items[at].plain()), [Some("128128"), Some("16")]);
        assert_eq!(document.entries()[1].key, "2.50");
    }
}
