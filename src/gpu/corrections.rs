//! The fields that the user overrides.

use std::str::FromStr;

use crate::gpu::spec::{Spec, SpecKey, Specs, ValueType, parse_spec};
use crate::util::error::{Error, Result};
use crate::util::escape::quote;
use crate::util::wording::suggestion;

/// `name:value,...`.
#[derive(Debug, Clone, Default)]
pub struct Corrections(pub Vec<(SpecKey, String)>);

impl FromStr for Corrections {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let pair = |item: &str| match item.split_once(':') {
            Some((name, value)) => Ok((SpecKey::of(name.trim()), value.trim().to_owned())),
            None => Err(format!("write {} as name:value, for example num_xcd:8", quote(item))),
        };
        text.split(',').filter(|item| !item.trim().is_empty()).map(pair).collect::<Result<_, _>>().map(Self)
    }
}

impl Corrections {
    pub(super) fn apply(&self, to: &mut Specs) -> Result<()> {
        for (key, text) in &self.0 {
            let value_type = match key {
                SpecKey::Other(name) if !to.contains_key(key) => {
                    let hint = suggestion(name, Spec::ALL.iter().map(|spec| spec.name()));
                    let cause = format!("--specs-correction: there is no field {}", quote(name));
                    return Err(Error::new(cause, format!("{hint}use a column of sysinfo.csv")));
                }
                SpecKey::Known(spec) if spec.value_type() == ValueType::Text => ValueType::Text,
                _ => ValueType::Number,
            };
            let value = parse_spec(value_type, text).map_err(|_| {
                let cause = format!("--specs-correction: {} is not a positive number", quote(text));
                Error::new(cause, format!("write {} without a unit", key.name()))
            })?;
            to.insert(key.clone(), value);
        }
        Ok(())
    }
}
