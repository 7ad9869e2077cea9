use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::input::csv::contents::Contents;
use crate::input::csv::{Tuning, read_tuned};
use crate::input::discover::search::discover;
use crate::input::warning::InputWarning;
use crate::profile::store::launch::Field;
use crate::testing::{folder_with, parallelism, seeded};
use crate::util::error::{Error, Result};
use crate::util::paths::show_path;

/// All that a reading found, without the IDs that depend on how it was cut.
fn describe(contents: &Contents) -> Vec<String> {
    let records = &contents.records;
    let describe = |record| {
        let values: Vec<_> =
            records.pairs(record).map(|(counter, value)| (records.counter_name(counter), value)).collect();
        let fields: Vec<_> = Field::ALL.iter().map(|&field| records.field(record, field)).collect();
        let kernel = records.name(records.config(record).name);
        format!("{}: {kernel} {:?} {fields:?} {values:?}", contents.line(record), records.span(record))
    };
    records.all().map(describe).collect()
}

const PLAIN: Tuning = Tuning { part_bytes: u64::MAX, skips_repeated_bytes: false };
const FAST: Tuning = Tuning { part_bytes: 90, skips_repeated_bytes: true };
/// Tiny parts leave a fast path little to learn from.
const UNCUT: Tuning = Tuning { part_bytes: u64::MAX, ..FAST };

fn read(bytes: &[u8], tuning: Tuning) -> Result<(Contents, Vec<InputWarning>)> {
    let folder = folder_with(bytes);
    let mut read = Contents::default();
    let mut warnings = Vec::new();
    read_tuned(&discover(folder.path(), false).unwrap().files, parallelism(2), tuning, &mut warnings, |_, contents| {
        read = contents;
        Ok(())
    })
    // The temporary folder differs from one reading to the next.
    .map_err(|error| Error { cause: error.cause.replace(&show_path(folder.path()), ""), ..error })?;
    Ok((read, warnings))
}

/// The plain reading, then those with the fast paths.
fn read_each_way(bytes: &[u8]) -> [Result<(Vec<String>, Vec<InputWarning>)>; 3] {
    [PLAIN, FAST, UNCUT].map(|tuning| read(bytes, tuning).map(|(contents, warnings)| (describe(&contents), warnings)))
}

/// Without this, the properties below would hold even if no fast path ever ran.
#[test]
fn the_fast_paths_are_taken() {
    let rows: String = (0..40).map(|row| format!("{},k,C{},1.0\n", row / 4, row % 4)).collect();
    let file = format!("Index,Kernel_Name,Counter_Name,Counter_Value\n{rows}");
    let skipped = |tuning| read(file.as_bytes(), tuning).unwrap().0.skipped_rows;
    // The first launch teaches the launch config and the counters.
    assert_eq!([PLAIN, UNCUT].map(skipped), [0, 9 * 4]);
    // Each part has to learn them again.
    assert!((1..9 * 4).contains(&skipped(FAST)));

    let rows: String =
        (0..9).map(|row| format!("{row},Agent {},\"k,\"\"{}\",8,2,,{row}.5\r\n", row % 2, row % 3)).collect();
    let wide = format!("Index,Agent_Id,Kernel_Name,Grid_Size_X,Grid_Size_Y,A,B\r\n{rows}");
    assert_eq!(read(wide.as_bytes(), Tuning::default()).unwrap().0.skipped_rows, 3);
}

/// Long files in the column orders of rocprof-compute and rocprofv3, and wide ones.
fn files() -> impl Strategy<Value = String> {
    let value = prop_oneof![
        12 => (0..99_999_u32).prop_map(|count| format!("{count}.0")),
        3 => select(vec!["7", "0.00000000e+00", "1.5", "", "NaN", "\"8\"", " 9 ", "-3", "12345678901234567890"]).prop_map(str::to_owned),
    ];
    let kernel = select(vec!["k", "k", "\"f(a, b)\"", "\"say \"\"hi\"\"\"", "\"two\nlines,1,2\nmore\""]);
    let mostly = |usual: Vec<&'static str>, odd: Vec<&'static str>| prop_oneof![6 => select(usual), 1 => select(odd)];
    let cells = [
        mostly(vec!["\"Agent 2\"", "3"], vec!["", " 2", "GPU 2"]),
        mostly(vec!["64", "123456789"], vec!["", "64.0", "18446744073709551615"]),
        mostly(vec!["", "0x1f"], vec!["\"a,\nb\"", " \"a,b\"", "a\"b"]),
        mostly(vec!["900", "13386742234691895"], vec!["", "900.5", "9e+14", "0"]),
    ];
    let launch = (kernel, prop::collection::vec(value, 4), 2..5_usize, cells);
    (prop::collection::vec(launch, 1..14), 0..6, select(vec!["\n", "\r\n"])).prop_map(|(launches, shape, end)| {
        let header = match shape {
            0 => "Dispatch_ID,Kernel_Name,Start_Timestamp,End_Timestamp,Counter_Name,Counter_Value",
            1 => "Dispatch_ID,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp",
            2 => "Kernel_Name,Counter_Name,Counter_Value",
            3 => "Dispatch_ID,Kernel_Name,A,AB,B,C",
            4 => "Agent_Id,Grid_Size_X,Grid_Size_Y,Kernel_Name,SGPR,obj,A,AB,B,C,Start_Timestamp,End_Timestamp",
            _ => "Agent_Id,Queue_Id,Grid_Size,Kernel_Name,SGPR,Note,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp",
        };
        let mut lines = vec![header.to_owned()];
        for (id, (kernel, values, counters, cells)) in launches.iter().enumerate() {
            let [gpu, grid, note, end_time] = cells;
            let rows = ["A", "AB", "B", "C"].iter().zip(values).take(*counters).map(|(name, value)| match shape {
                0 => format!("{id},{kernel},{id}1,{id}5,{name},{value}"),
                1 => format!("{id},{kernel},\"{name}\",{value},{id}1,{id}5"),
                2 => format!("{kernel},{name},{value}"),
                _ => format!("{gpu},1,{grid},{kernel},32,{note},{name},{value},{id}1,{end_time}"),
            });
            match shape {
                3 => lines.push(format!("{id},{kernel},{}", values.join(","))),
                4 => lines.push(format!("{gpu},{grid},2,{kernel},32,{note},{},{id}1,{end_time}", values.join(","))),
                _ => lines.extend(rows),
            }
        }
        lines.join(end) + end
    })
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn fast_paths_read_what_the_plain_reader_reads(file in files()) {
        let [plain, fast, uncut] = read_each_way(file.as_bytes());
        prop_assert!(plain.is_ok(), "{plain:?}");
        prop_assert_eq!(&plain, &fast);
prop_assert_eq!(plain, uncut);
    }

    #[test]
    fn fast_paths_find_the_same_fault_on_the_same_line(
        file in files(),
        damage in prop::collection::vec((any::<Index>(), 0..3_usize, select(b",\"\n\r x.e9\xff".to_vec())), 1..3),
    ) {
        let mut bytes = file.into_bytes();
        for (at, removed, byte) in damage {
            let at = at.index(bytes.len());
            bytes.splice(at..(at + removed).min(bytes.len()), [byte]);
        }
        let [plain, fast, uncut] = read_each_way(&bytes);
        prop_assert_eq!(&plain, &fast);
prop_assert_eq!(plain, uncut);
    }
}

#[test]
fn lines_are_counted_past_the_read_buffer() {
    let rows = (0..30_000).map(|row| format!("{},k,C{},1.0\r\n", row / 50, row % 50));
    let file = format!("Title\r\nIndex,Kernel_Name,Counter_Name,Counter_Value\r\n{}599,k,C0", rows.collect::<String>());
    for reading in read_each_way(file.as_bytes()) {
        assert!(reading.unwrap_err().cause.ends_with(":30003: the row has 3 cells, but the header has 4"));
    }
}
