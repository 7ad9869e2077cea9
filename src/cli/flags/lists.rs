//! Options such as `-d 1 2 3` take every word that follows, which must not include the workload after them.

use std::ffi::OsString;
use std::path::Path;

const ID_LISTS: [&str; 4] = ["-d", "--dispatch", "--gpu-id", "--pid"];
const SELECTOR_LISTS: [&str; 2] = ["-b", "--block"];

/// The words with each value of a list attached to its option, as in `-d=1 -d=2`. A list of IDs ends at a word that is
/// no ID, and a list of selectors at the path of something that exists.
pub fn attach_values(words: &[OsString]) -> Vec<OsString> {
    let mut attached = Vec::new();
    let mut words = words.iter().peekable();
    while let Some(word) = words.next() {
        let option = word.to_str().unwrap_or_default();
        let goes_on: fn(&str) -> bool = if ID_LISTS.contains(&option) {
            |value| value.bytes().all(|byte| byte.is_ascii_digit() || b",-".contains(&byte))
        } else if SELECTOR_LISTS.contains(&option) {
            |value| !Path::new(value).exists()
        } else {
            attached.push(word.clone());
            continue;
        };
        let mut values = Vec::new();
        let is_value = |value: &str, is_first: bool| !value.starts_with('-') && (is_first || goes_on(value));
        while let Some(value) =
            words.next_if(|value| value.to_str().is_some_and(|value| is_value(value, values.is_empty())))
        {
            values.push(format!("{option}={}", value.display()).into());
        }
        attached.extend(if values.is_empty() { vec![word.clone()] } else { values });
    }
    attached
}
