//! Ranges from `PID_marker_api_trace.csv`, and the traced calls within them from its siblings.
//!
//! The usual CSV reader cannot read these files, as some versions do not double a quote inside a name.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::fs::File;
use std::io;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use crate::input::discover::folder::Listing;
use crate::input::discover::names;
use crate::input::file::DataFile;
use crate::input::roctx::{DOMAIN, Entry, Ranges};
use crate::input::warning::InputWarning;
use crate::profile::annotations::Annotations;
use crate::profile::store::launch::{Field, hash_guid};
use crate::profile::store::records::Records;
use crate::util::collections::{HashMap, HashSet};
use crate::util::csv::number;
use crate::util::decode::{decoder, unpacked};
use crate::util::paths::file_name;

/// A dispatch can have the ID of a call into any of these.
const APIS: [&str; 3] = ["hip", "hsa", "rccl"];
const NUMBERS: [&str; 5] = ["Process_Id", "Thread_Id", "Correlation_Id", "Start_Timestamp", "End_Timestamp"];
/// A longer row is damaged.
const MAX_ROW_BYTES: usize = 1 << 20;

/// A range, or without a name a call.
struct Region {
    /// Its GUID if both files have one, and else its PID.
    process: u64,
    thread: u64,
    id: u64,
    start: u64,
    end: u64,
    name: Option<u32>,
}

/// Finds the marker files of data files. Each folder is listed once.
#[derive(Default)]
pub struct MarkerFiles {
    listings: HashMap<PathBuf, Listing>,
    pub read: Vec<PathBuf>,
}

impl MarkerFiles {
    /// `None` without a marker file. A damaged one gives the ranges that it still has, and a warning.
    pub fn ranges_of(
        &mut self,
        file: &DataFile,
        records: &Records,
        warnings: &mut Vec<InputWarning>,
    ) -> Option<Annotations> {
        let folder = file.path.parent().filter(|_| names::is_of_rocprofv3(&file.path))?;
        let listing = self.listings.entry(folder.to_owned()).or_insert_with(|| Listing::of(folder));
        let prefix = names::prefix(&file.path);
        let find = |api: &str| listing.find(format!("{prefix}_{api}_api_trace.csv").trim_start_matches('_'));
        let markers = find("marker")?;

        let has_guids = records.configs().any(|config| config.has(Field::Guid));
        let mut read = |path: PathBuf, take: &mut dyn FnMut(Row)| {
            if let Some(line) = read_rows(&path, has_guids, take).unwrap_or(Some(1)) {
                let name = Path::new(&file.name).with_file_name(file_name(&path));
                warnings.push(InputWarning::DamagedRanges { file: format!("{}:{line}", name.display()) });
            }
            self.read.push(path);
        };
        let mut ranges = Ranges::default();
        let mut regions = Vec::new();
        let mut process_field = Field::Pid;
        read(markers, &mut |Row { region, is_by_guid, is_marker, name }| {
            process_field = if is_by_guid { Field::Guid } else { Field::Pid };
            // A mark has no length. A range that may end on another thread has thread 0, and need not nest.
            if is_marker && region.start < region.end && region.thread != 0 {
                regions.push(Region { name: Some(ranges.name(&name)), ..region });
            }
        });
        let call_files = Vec::from_iter(APIS.into_iter().filter_map(find));
        if !regions.is_empty() && !call_files.is_empty() {
            let launches: HashSet<u64> =
                records.all().filter_map(|record| records.field(record, Field::CorrelationId)).collect();
            for path in call_files {
                read(path, &mut |Row { region: call, .. }| {
                    if launches.contains(&call.id) {
                        regions.push(call);
                    }
                });
            }
        }

        // A kernel trace has no column for the process, and its own marker file has only one.
        let own_process = only_process(&regions).or(prefix.parse().ok());
        let entries = nest(regions, &mut ranges);
        Some(ranges.label(records, |record| {
            let process = records.field(record, process_field).or(own_process)?;
            entries.get(&(process, records.field(record, Field::CorrelationId)?)).copied()
        }))
    }
}

fn only_process(regions: &[Region]) -> Option<u64> {
    let first = regions.first()?.process;
    regions.iter().all(|region| region.process == first).then_some(first)
}

/// The innermost range of each region, by its process and its ID. Outer ranges are those that contain it on its thread.
fn nest(mut regions: Vec<Region>, ranges: &mut Ranges) -> HashMap<(u64, u64), Entry> {
    regions
        .sort_unstable_by_key(|region| (region.process, region.thread, region.start, Reverse(region.end), region.id));
    let mut entries = HashMap::with_capacity_and_hasher(regions.len(), Default::default());
    let mut open = Vec::<(&Region, Entry)>::new();
    for region in &regions {
        let is_around = |outer: &Region| {
            (outer.process, outer.thread) == (region.process, region.thread) && region.end <= outer.end
        };
        while open.pop_if(|(outer, _)| !is_around(outer)).is_some() {}
        if let Some(name) = region.name {
            open.push((region, ranges.enter(open.last().map(|(_, outer)| *outer), name)));
        }
        entries.extend(open.last().map(|(_, entry)| ((region.process, region.id), *entry)));
    }
    entries
}

struct Row<'a> {
    region: Region,
    is_by_guid: bool,
    is_marker: bool,
    name: Cow<'a, str>,
}

/// The positions of a file's columns.
struct Columns {
    delimiter: u8,
    count: usize,
    name: usize,
    domain: usize,
    guid: Option<usize>,
    numbers: [usize; NUMBERS.len()],
}

/// Gives the line of the first row that cannot be read.
fn read_rows(path: &Path, wants_guids: bool, mut take: impl FnMut(Row)) -> io::Result<Option<u64>> {
    let mut file = BufReader::with_capacity(64 << 10, decoder(unpacked(File::open(path)?)?));
    let header = file.by_ref().bytes().take(MAX_ROW_BYTES).map_while(Result::ok);
    let mut line_end = b'\n';
    let mut text = Vec::from_iter(header.inspect(|byte| line_end = *byte).take_while(|byte| !b"\r\n".contains(byte)));
    if line_end == b'\r' && file.fill_buf()?.starts_with(b"\n") {
        file.consume(1);
        line_end = b'\n';
    }
    let mut read_line = |text: &mut Vec<u8>| file.by_ref().take(MAX_ROW_BYTES as u64).read_until(line_end, text);
    let Some(columns) = Columns::of(&text, wants_guids) else { return Ok(Some(1)) };
    text.clear();
    let mut damaged = None;
    let mut first_line = 2;
    for line in 2.. {
        let start = text.len();
        if read_line(&mut text)? == 0 {
            break;
        }
        // A name can have a line break. But a line that is a row by itself shows that the ones before it were cut.
        if let Some(row) = columns.row(&text[start..]).filter(|_| start > 0) {
            take(row);
            damaged = damaged.or(Some(first_line));
        } else if let Some(row) = columns.row(&text) {
            take(row);
        } else if text.len() >= MAX_ROW_BYTES {
            damaged = damaged.or(Some(first_line));
        } else if text.iter().any(|byte| !byte.is_ascii_whitespace() && *byte != columns.delimiter) {
            continue;
        }
        text.clear();
        first_line = line + 1;
    }
    Ok(damaged.or((!text.is_empty()).then_some(first_line)))
}

fn bare(cell: &[u8]) -> &[u8] {
    let cell = cell.trim_ascii();
    cell.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")).unwrap_or(cell)
}

impl Columns {
    fn of(header: &[u8], wants_guids: bool) -> Option<Self> {
        let delimiter = *header.iter().find(|byte| b",;\t".contains(byte))?;
        let titles = Vec::from_iter(header.split(|byte| *byte == delimiter).map(bare));
        let find = |wanted: &str| titles.iter().position(|title| title.eq_ignore_ascii_case(wanted.as_bytes()));
        let numbers = NUMBERS.iter().map(|title| find(title)).collect::<Option<Vec<_>>>()?.try_into().ok()?;
        let guid = find("Guid").filter(|_| wants_guids);
        Some(Self { delimiter, count: titles.len(), name: find("Function")?, domain: find("Domain")?, guid, numbers })
    }

    /// Only the name can hold a delimiter, so the cells before it are taken from the start and the others from the end.
    fn row<'t>(&self, mut text: &'t [u8]) -> Option<Row<'t>> {
        let mut numbers = [0; NUMBERS.len()];
        let mut guid = None;
        let mut domain: &[u8] = &[];
        for column in (0..self.name).chain((self.name + 1..self.count).rev()) {
            let is_delimiter = |byte: &u8| *byte == self.delimiter;
            let cell;
            if column < self.name {
                let at = text.iter().position(is_delimiter)?;
                cell = bare(&text[..at]);
                text = &text[at + 1..];
            } else {
                let at = text.iter().rposition(is_delimiter)?;
                cell = bare(&text[at + 1..]);
                text = &text[..at];
            }
            if let Some(place) = self.numbers.iter().position(|known| *known == column) {
                let (whole, length) = number::leading_integer(cell)?;
                numbers[place] = matches!(&cell[length..], b"" | b".0").then_some(whole)?;
            } else if column == self.domain {
                domain = cell;
            } else if Some(column) == self.guid {
                guid = Some(hash_guid(cell));
            }
        }
        let is_domain = !domain.is_empty() && domain.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
        let is_whole = text.trim_ascii().starts_with(b"\"") == text.trim_ascii().ends_with(b"\"");
        let name = String::from_utf8_lossy(bare(text));
        let are_quotes_doubled = name.contains('"') && !name.replace("\"\"", "").contains('"');
        let [pid, thread, id, start, end] = numbers;
        (is_domain && is_whole).then(|| Row {
            region: Region { process: guid.unwrap_or(pid), thread, id, start, end, name: None },
            is_by_guid: guid.is_some(),
            is_marker: domain.get(..DOMAIN.len()).is_some_and(|start| start.eq_ignore_ascii_case(DOMAIN.as_bytes())),
            name: if are_quotes_doubled { name.replace("\"\"", "\"").into() } else { name },
        })
    }
}
