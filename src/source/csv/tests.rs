use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::contents::Contents;
use super::{Tuning, read_all};
use crate::profile::launch::Field;
use crate::source::discover::discover;
use crate::source::warning::SourceWarning;
use crate::support::error::{Error, Result};
use crate::support::paths::show_path;
use crate::testing::{folder_with, pace, seeded};

/// All that a reading found, without the IDs that depend on how it was cut.
fn describe(contents: &Contents) -> Vec<String> {
    let records = &contents.records;
    let describe = |record| {
        let values: Vec<_> =
            records.pairs(record).map(|(counter, value)| (records.counter_name(counter), value)).collect();
        let fields: Vec<_> = Field::ALL.iter().map(|&field| records.field(record, field)).collect();
        let kernel = records.kernel_name(records.setup(record).kernel);
        format!("{}: {kernel} {:?} {fields:?} {values:?}", contents.line(record), records.span(record))
    };
    records.all().map(describe).collect()
}

const PLAIN: Tuning = Tuning { part_bytes: u64::MAX, skips_repeated_bytes: false };
const FAST: Tuning = Tuning { part_bytes: 90, skips_repeated_bytes: true };

fn read(bytes: &[u8], tuning: Tuning) -> Result<(Contents, Vec<SourceWarning>)> {
    let folder = folder_with(bytes);
    let (mut read, mut warnings) = (Contents::default(), Vec::new());
    read_all(&discover(folder.path(), false).unwrap().files, pace(2), tuning, &mut warnings, |_, contents| {
        read = contents;
        Ok(())
    })
    // The temporary folder differs from one reading to the next.
    .map_err(|error| Error { cause: error.cause.replace(&show_path(folder.path()), ""), ..error })?;
    Ok((read, warnings))
}

/// The plain reading, then the one with both short cuts and tiny parts.
fn read_both_ways(bytes: &[u8]) -> [Result<(Vec<String>, Vec<SourceWarning>)>; 2] {
    [PLAIN, FAST].map(|tuning| read(bytes, tuning).map(|(contents, warnings)| (describe(&contents), warnings)))
}

/// Without this, the properties below would hold even if no short cut ever ran.
#[test]
fn the_short_cuts_are_taken() {
    let rows: String = (0..40).map(|row| format!("{},k,C{},1.0\n", row / 4, row % 4)).collect();
    let file = format!("Index,Kernel_Name,Counter_Name,Counter_Value\n{rows}");
    let skipped = |tuning| read(file.as_bytes(), tuning).unwrap().0.skipped_rows;
    // The first launch teaches the order of the counters. Of each later one, only the first row is read in full.
    assert_eq!([PLAIN, Tuning { part_bytes: u64::MAX, ..FAST }].map(skipped), [0, 9 * 3]);
    // Each part has to learn it again.
    assert!((1..9 * 3).contains(&skipped(FAST)));
}

/// Long files in the column orders of rocprof-compute and rocprofv3, and wide ones.
fn files() -> impl Strategy<Value = String> {
    let value = prop_oneof![
        12 => (0..99_999_u32).prop_map(|count| format!("{count}.0")),
        3 => select(vec!["7", "0.00000000e+00", "1.5", "", "NaN", "\"8\"", " 9 ", "-3", "12345678901234567890"]).prop_map(str::to_owned),
    ];
    let kernel = select(vec!["k", "k", "\"f(a, b)\"", "\"say \"\"hi\"\"\"", "\"two\nlines,1,2\nmore\""]);
    let launch = (kernel, prop::collection::vec(value, 4), 2..5_usize);
    (prop::collection::vec(launch, 1..14), 0..4, select(vec!["\n", "\r\n"])).prop_map(|(launches, shape, end)| {
        let header = match shape {
            0 => "Dispatch_ID,Kernel_Name,Start_Timestamp,End_Timestamp,Counter_Name,Counter_Value",
            1 => "Dispatch_ID,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp",
            2 => "Kernel_Name,Counter_Name,Counter_Value",
            _ => "Dispatch_ID,Kernel_Name,A,AB,B,C",
        };
        let mut lines = vec![header.to_owned()];
        for (id, (kernel, values, counters)) in launches.iter().enumerate() {
            let rows = ["A", "AB", "B", "C"].iter().zip(values).take(*counters).map(|(name, value)| match shape {
                0 => format!("{id},{kernel},{id}1,{id}5,{name},{value}"),
                1 => format!("{id},{kernel},\"{name}\",{value},{id}1,{id}5"),
                _ => format!("{kernel},{name},{value}"),
            });
            if shape == 3 { lines.push(format!("{id},{kernel},{}", values.join(","))) } else { lines.extend(rows) }
        }
        lines.join(end) + end
    })
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn short_cuts_read_what_the_plain_reader_reads(file in files()) {
        let [plain, fast] = read_both_ways(file.as_bytes());
        prop_assert!(plain.is_ok(), "{plain:?}");
        prop_assert_eq!(plain, fast);
    }

    #[test]
    fn short_cuts_find_the_same_fault_on_the_same_line(
        file in files(),
        damage in prop::collection::vec((any::<Index>(), 0..3_usize, select(b",\"\n\r x.e9\xff".to_vec())), 1..3),
    ) {
        let mut bytes = file.into_bytes();
        for (at, removed, byte) in damage {
            let at = at.index(bytes.len());
            bytes.splice(at..(at + removed).min(bytes.len()), [byte]);
        }
        let [plain, fast] = read_both_ways(&bytes);
        prop_assert_eq!(plain, fast);
    }
}

#[test]
fn lines_are_counted_past_the_read_buffer() {
    let rows = (0..30_000).map(|row| format!("{},k,C{},1.0\r\n", row / 50, row % 50));
    let file = format!("Title\r\nIndex,Kernel_Name,Counter_Name,Counter_Value\r\n{}599,k,C0", rows.collect::<String>());
    for reading in read_both_ways(file.as_bytes()) {
        assert!(reading.unwrap_err().cause.ends_with(":30003: the row has 3 cells, but the header has 4"));
    }
}
