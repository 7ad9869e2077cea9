//! YAML as a tree with line numbers. The only file that knows the YAML library.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::{DuplicateKeyPolicy, NonFiniteFloatPolicy, Spanned, UserMessageFormatter};

use super::decode::decode;
use super::escape::shorten;
use crate::support::error::{Error, Result};

const MAX_BYTES: usize = 16 << 20;

#[derive(Debug, Clone, PartialEq)]
pub struct Yaml {
    pub value: YamlValue,
    pub line: u64,
}

#[derive(Debug, Clone, PartialEq)]
pub enum YamlValue {
    Null,
    Bool(bool),
    /// A string or a number.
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

    pub fn text(&self) -> Option<&str> {
        match &self.value {
            YamlValue::Text(text) => Some(text.trim()),
            _ => None,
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
    serde_saphyr::from_str_with_options(&source, options).map_err(|error| {
        let line = error.location().map_or(1, |location| location.line().max(1));
        let message = shorten(&error.render_with_formatter(&UserMessageFormatter), 200);
        if error.budget_breach().is_some() {
            let cause = format!("the YAML is over the limit on size and nesting, with aliases expanded: {message}");
            return YamlError { line, cause, next_step: "write it with fewer aliases and less nesting" };
        }
        let next_step = "mend the YAML at or just before that line; indent with spaces, and quote text that has `: `";
        YamlError { line, cause: format!("not valid YAML: {message}"), next_step }
    })
}

impl<'de> Deserialize<'de> for Yaml {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let spanned = Spanned::<YamlValue>::deserialize(deserializer)?;
        Ok(Self { value: spanned.value, line: spanned.referenced.line().max(1) })
    }
}

impl<'de> Deserialize<'de> for YamlValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = YamlValue;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a YAML value")
    }

    fn visit_unit<E>(self) -> Result<YamlValue, E> {
        Ok(YamlValue::Null)
    }

    fn visit_none<E>(self) -> Result<YamlValue, E> {
        Ok(YamlValue::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<YamlValue, E> {
        Ok(YamlValue::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<YamlValue, E> {
        Ok(YamlValue::Text(value.to_string()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<YamlValue, E> {
        Ok(YamlValue::Text(value.to_string()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<YamlValue, E> {
        Ok(YamlValue::Text(value.to_string()))
    }

    fn visit_str<E>(self, value: &str) -> Result<YamlValue, E> {
        Ok(YamlValue::Text(value.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<YamlValue, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            items.push(item);
        }
        Ok(YamlValue::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<YamlValue, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, node)) = map.next_entry::<Yaml, Yaml>()? {
            let text = match &key.value {
                YamlValue::Bool(value) => value.to_string(),
                _ => key.text().unwrap_or_default().to_owned(),
            };
            entries.push(Entry { key: text, line: key.line, node });
        }
        Ok(YamlValue::Map(entries))
    }
}
