use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::{Contents, Tuning, read_all};
use crate::support::error::Result;
use crate::testing::{folder_with, pace, seeded};
use crate::workload::discover::discover;

/// All that a reading found, without the IDs that depend on how it was cut.
fn describe(Contents { store, records, .. }: &Contents) -> Vec<String> {
    let describe = |record: &super::Record| {
        let (launch, setup) = (&record.launch, store.setup(&record.launch));
        let values: Vec<_> =
            store.pairs(&record.measurement).map(|(counter, value)| (store.counter_name(counter), value)).collect();
        let kernel = &store.kernels[setup.kernel as usize];
        format!(
            "{}: {:?} {kernel} {:?} {:?} {:?} {values:?}",
            record.line, launch.id, launch.start, launch.end, setup.fields
        )
    };
    records.iter().map(describe).collect()
}

/// The plain reading, then the one with both short cuts and tiny parts.
fn read_both_ways(bytes: &[u8]) -> [Result<(Vec<String>, Vec<String>)>; 2] {
    let folder = folder_with(bytes);
    let files = discover(folder.path()).unwrap().files;
    [(1, u64::MAX, false), (2, 90, true)].map(|(threads, part_bytes, skips_repeated_bytes)| {
        let mut warnings = Vec::new();
        let contents = read_all(&files, pace(threads), Tuning { part_bytes, skips_repeated_bytes }, &mut warnings)?;
        Ok((describe(&contents[0]), warnings))
    })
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
