//! What the name of a counter says: its channel, its level, and which spellings are the same.

use crate::profile::store::ids::CounterId;
use crate::profile::store::records::Records;
use crate::util::collections::{HashMap, HashSet};

/// The running total of whichever level counter was measured with it.
pub const ACCUMULATOR: &str = "SQ_ACCUM_PREV_HIRES";

const LEVELS: [&str; 7] = [
    "SQ_LEVEL_WAVES",
    "SQ_IFETCH_LEVEL",
    "SQ_INST_LEVEL_LDS",
    "SQ_INST_LEVEL_SMEM",
    "SQ_INST_LEVEL_VMEM",
    "SQC_DCACHE_INFLIGHT_LEVEL",
    "SQC_ICACHE_INFLIGHT_LEVEL",
];

/// Two different counters of AMD's that only letter case tells apart.
const TWINS: [&str; 2] = ["LDSBankConflict", "LdsBankConflict"];

/// `TCC_HIT[7]` is `TCC_HIT` and 7.
pub fn split_channel(name: &str) -> (&str, Option<u32>) {
    let parts = name.strip_suffix(']').and_then(|rest| rest.rsplit_once('['));
    parts.and_then(|(stem, channel)| Some((stem, Some(channel.parse().ok()?)))).unwrap_or((name, None))
}

/// `NAME` of `NAME_3`, the form that AMD's join gives a repeated column (pandas writes `NAME.3`).
pub fn copy_stem(name: &str) -> Option<&str> {
    let (stem, number) = name.rsplit_once(['_', '.'])?;
    (!number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit())).then_some(stem)
}

fn is_or_copies(name: &str, original: &str) -> bool {
    name.eq_ignore_ascii_case(original) || copy_stem(name).is_some_and(|stem| stem.eq_ignore_ascii_case(original))
}

pub fn is_accumulator(name: &str) -> bool {
    is_or_copies(name, ACCUMULATOR)
}

/// `TCC_EA_X` for `TCC_EA0_X`. Profilers have used both names for the counters between L2 and memory.
pub fn old_fabric_name(name: &str) -> Option<String> {
    Some(format!("TCC_EA_{}", name.strip_prefix("TCC_EA0_")?))
}

pub fn total_of(level: &str) -> String {
    format!("{level}_ACCUM")
}

/// The level counter that a file is named after.
pub fn level_in(file_name: &str) -> Option<&'static str> {
    let name = file_name.to_ascii_uppercase();
    LEVELS.into_iter().find(|level| name.contains(level))
}

/// `<LEVEL>_ACCUM` for the accumulator at `position` of `names`, if its level can be told.
pub fn name_accumulator(names: &[&str], position: usize, file_level: Option<&str>) -> Option<String> {
    let level_of = |name: &&str| LEVELS.into_iter().find(|level| is_or_copies(name, level));
    let is_alone = names.iter().filter(|name| is_accumulator(name)).count() == 1;
    let only_level = || {
        let mut levels = names.iter().filter_map(level_of);
        levels.next().filter(|_| is_alone && levels.next().is_none())
    };
    let level_before = || names[..position].last().and_then(level_of);
    file_level.filter(|_| is_alone).or_else(level_before).or_else(only_level).map(total_of)
}

/// Finds counters whose names differ only in letter case.
#[derive(Default)]
pub struct Spellings(HashMap<String, Vec<CounterId>>);

impl Spellings {
    /// The counter of this name, else the only one that differs from it in case alone.
    pub fn find(&self, records: &Records, name: &str) -> Option<CounterId> {
        records.counter_named(name).or_else(|| match self.0.get(&name.to_lowercase())?.as_slice() {
            &[only] if !(TWINS.contains(&name) && TWINS.contains(&records.counter_name(only))) => Some(only),
            _ => None,
        })
    }

    /// IDs in `records` for the counters of one more file. Names within a file never share an ID.
    pub fn register(&mut self, records: &mut Records, file: &Records) -> Vec<CounterId> {
        let mut taken: HashSet<CounterId> =
            file.counter_names().filter_map(|name| records.counter_named(name)).collect();
        let register = |name: &str| match self.find(records, name) {
            Some(counter) if taken.insert(counter) || records.counter_name(counter) == name => counter,
            _ => {
                let counter = records.add_counter(name);
                taken.insert(counter);
                self.0.entry(name.to_lowercase()).or_default().push(counter);
                counter
            }
        };
        file.counter_names().map(register).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::store::ids::CounterId;
    use crate::profile::store::records::Records;

    #[test]
    fn an_accumulator_belongs_to_the_file_or_the_column_before() {
        let joined = ["SQ_IFETCH_LEVEL", ACCUMULATOR, "SQ_LEVEL_WAVES", "SQ_ACCUM_PREV_HIRES_3", "X", ACCUMULATOR];
        assert_eq!(name_accumulator(&joined, 1, None).unwrap(), "SQ_IFETCH_LEVEL_ACCUM");
        assert_eq!(name_accumulator(&joined, 3, None).unwrap(), "SQ_LEVEL_WAVES_ACCUM");
        assert_eq!(name_accumulator(&joined, 5, None), None);
        assert_eq!(name_accumulator(&joined[..2], 1, Some("SQ_LEVEL_WAVES")).unwrap(), "SQ_LEVEL_WAVES_ACCUM");
        assert_eq!(name_accumulator(&joined[1..3], 0, None).unwrap(), "SQ_LEVEL_WAVES_ACCUM");
    }

    #[test]
    fn case_is_ignored_between_files_except_for_the_twins() {
        let file = |names: &[&str]| {
            let mut file = Records::default();
            names.iter().for_each(|name| _ = file.add_counter(name));
            file
        };
        let mut records = Records::default();
        let mut spellings = Spellings::default();
        assert_eq!(
            spellings.register(&mut records, &file(&["sq_waves", "LDSBankConflict", "a", "A"])),
            [0, 1, 2, 3].map(CounterId::new)
        );
        assert_eq!(
            spellings.register(&mut records, &file(&["LdsBankConflict", "SQ_WAVES", "A"])),
            [4, 0, 3].map(CounterId::new)
        );
        assert_eq!(spellings.find(&records, "ldsbankconflict"), None);
    }
}
