//! Names the ranges around a dispatch as one path, such as `forward > attention`.
//!
//! A path repeats the names of all its outer ranges. So it has limits, or one long name would fill the memory.

use std::borrow::Cow;

use crate::profile::annotations::RANGE_SEPARATOR;
use crate::util::collections::{HashMap, IndexSet};
use crate::util::digest::fingerprint;

/// Of deeper ranges only the innermost is named.
pub const MAX_DEPTH: usize = 64;
/// The same holds beyond this length.
const MAX_PATH_BYTES: usize = 2000;
/// The rest of a longer name becomes a hash, so that different names stay different.
const MAX_NAME_BYTES: usize = 500;

pub struct RangeNames<'a> {
    names: &'a IndexSet<String>,
    shortened: HashMap<u32, Cow<'a, str>>,
}

impl<'a> RangeNames<'a> {
    pub fn new(names: &'a IndexSet<String>) -> Self {
        Self { names, shortened: HashMap::default() }
    }

    /// Adds the path to `texts`, and gives its position there. `around` has positions of names, outermost first.
    pub fn path(
        &mut self,
        mut around: impl DoubleEndedIterator<Item = u32>,
        texts: &mut IndexSet<String>,
    ) -> Option<u32> {
        let innermost = around.next_back()?;
        let mut path = String::new();
        for (depth, name) in (1..).zip(around) {
            let is_full = depth == MAX_DEPTH || path.len() > MAX_PATH_BYTES;
            path += if is_full { "..." } else { self.shortened(name) };
            path += RANGE_SEPARATOR;
            if is_full {
                break;
            }
        }
        path += self.shortened(innermost);
        Some(texts.insert_full(path).0 as u32)
    }

    fn shortened(&mut self, name: u32) -> &str {
        let whole = self.names[name as usize].as_str();
        self.shortened.entry(name).or_insert_with(|| match whole.len() {
            ..=MAX_NAME_BYTES => whole.into(),
            _ => format!("{}~{:012x}", &whole[..whole.floor_char_boundary(MAX_NAME_BYTES)], fingerprint(whole)).into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_has_a_bounded_size_and_keeps_long_names_apart() {
        let long = "é".repeat(100_000);
        let names = IndexSet::from_iter(["a".into(), "b".into(), long.clone() + "1", long + "2"]);
        let mut texts = IndexSet::default();
        let mut path = |around: &[u32]| {
            let at = RangeNames::new(&names).path(around.iter().copied(), &mut texts)?;
            Some(texts[at as usize].clone())
        };
        assert_eq!(path(&[]), None);
        assert_eq!(path(&[0, 1]).unwrap(), "a > b");
        assert_eq!(path(&[&[0; 63][..], &[1]].concat()).unwrap(), "a > ".repeat(63) + "b");
        assert_eq!(path(&[&[0; 64][..], &[1]].concat()).unwrap(), "a > ".repeat(63) + "... > b");
        assert!(path(&[2; 60]).unwrap().len() < 3100);
        assert_ne!(path(&[2]), path(&[3]));
    }
}
