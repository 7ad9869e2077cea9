//! The dispatches of one process, without their counters.

use std::collections::hash_map::Entry;

use crate::input::rocpd::database::Database;
use crate::profile::store::ids::NameId;
use crate::profile::store::launch::{Field, Fields};
use crate::profile::store::records::Records;
use crate::profile::store::timestamp::{Span, Time, Timestamp};
use crate::util::collections::HashMap;
use crate::util::collections::packed::Packed;
use crate::util::error::Result;

/// These follow the columns that need a lookup or are times.
const FIELDS: [(&str, Field); 11] = [
    ("dispatch_id", Field::DispatchId),
    ("?pid", Field::Pid),
    ("?queue_id", Field::Queue),
    ("?group_segment_size", Field::Lds),
    ("?private_segment_size", Field::Scratch),
    ("grid_size_x", Field::GridX),
    ("grid_size_y", Field::GridY),
    ("grid_size_z", Field::GridZ),
    ("workgroup_size_x", Field::WorkgroupX),
    ("workgroup_size_y", Field::WorkgroupY),
    ("workgroup_size_z", Field::WorkgroupZ),
];
const OTHERS: [&str; 6] = ["kernel_id", "agent_id", "?event_id", "start", "end", "?region_name_id"];
const REGISTERS: [Field; 3] = [Field::ArchVgpr, Field::AccumVgpr, Field::Sgpr];

struct Symbol {
    name: String,
    registers: [Option<u64>; 3],
    /// A library has thousands of kernels, and only those that are launched count.
    kernel: Option<NameId>,
}

/// With each launch's event, plus one. 0 stands for none.
pub fn read(database: &Database, suffix: &str, guid: Option<u64>) -> Result<(Records, Packed)> {
    let mut symbols = symbols(database, suffix)?;
    let gpus = gpu_ids(database, suffix)?;
    let correlations = Correlations::read(database, suffix)?;
    let mut records = Records::default();
    let mut events = Packed::default();
    let mut fields = Fields::default();
    fields.set(Field::Guid, guid);
    let columns: Vec<&str> = OTHERS.into_iter().chain(FIELDS.map(|(column, _)| column)).collect();
    let mut near = 0;
    let mut ranges = HashMap::default();
    database.select("kernel_dispatch", suffix, &columns, "", |row| {
        let get = |column| database.integer(row, column);
        let symbol_id = get(0)?;
        let agent = get(1)?;
        let event = get(2)?;
        let unknown = |what| database.damaged(format_args!("a dispatch names {what} that it does not describe"));
        let symbol =
            symbols.get_mut(&symbol_id).filter(|symbol| !symbol.name.is_empty()).ok_or_else(|| unknown("a kernel"))?;
        // With `--kernel-rename`, the ROCTx range around a dispatch is its name, as it is in rocprofv3's CSV.
        let renamed = match ranges.entry(get(5)?) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                let name = range_name(database, suffix, *new.key())?;
                *new.insert(name.map(|name| records.add_name(name)))
            }
        };
        let kernel =
            renamed.unwrap_or_else(|| *symbol.kernel.get_or_insert_with(|| records.add_name(symbol.name.clone())));
        for (column, (_, field)) in (OTHERS.len()..).zip(FIELDS) {
            fields.set(field, get(column)?);
        }
        REGISTERS.into_iter().zip(symbol.registers).for_each(|(field, value)| fields.set(field, value));
        fields.set(Field::KernelId, symbol_id);
        fields.set(Field::Gpu, *gpus.get(&agent).ok_or_else(|| unknown("a GPU"))?);
        fields.set(Field::CorrelationId, event.and_then(|event| correlations.of(event, &mut near)));
        fields.set(Field::Grid, None);
        fields.set(Field::Workgroup, None);
        fields.multiply_axes();
        let time = |column| Ok(get(column)?.map_or(Timestamp::Absent, |whole| Timestamp::At(Time::from_ns(whole))));
        let launch = records.new_launch(kernel, &fields, Span { start: time(3)?, end: time(4)? });
        records.push_launch(&launch);
        events.push(event.map_or(0, |event| event + 1));
        Ok(())
    })?;
    Ok((records, events))
}

/// `None` for a dispatch outside any range, which has the empty string.
fn range_name(database: &Database, suffix: &str, id: Option<u64>) -> Result<Option<String>> {
    let mut name = String::new();
    if let Some(id) = id
        && database.has_rows("string", suffix)?
    {
        database.select("string", suffix, &["string"], &format!("WHERE id = {id}"), |row| {
            name = database.text(row, 0)?;
            Ok(())
        })?;
    }
    Ok(Some(name).filter(|name| !name.is_empty()))
}

fn symbols(database: &Database, suffix: &str) -> Result<HashMap<Option<u64>, Symbol>> {
    let columns = ["id", "display_name", "?kernel_name", "?arch_vgpr_count", "?accum_vgpr_count", "?sgpr_count"];
    let mut symbols = HashMap::default();
    database.select("info_kernel_symbol", suffix, &columns, "", |row| {
        let shown = database.text(row, 1)?;
        let name = if shown.is_empty() { database.text(row, 2)? } else { shown };
        let registers = [database.integer(row, 3)?, database.integer(row, 4)?, database.integer(row, 5)?];
        symbols.insert(database.integer(row, 0)?, Symbol { name, registers, kernel: None });
        Ok(())
    })?;
    Ok(symbols)
}

fn gpu_ids(database: &Database, suffix: &str) -> Result<HashMap<Option<u64>, Option<u64>>> {
    let mut gpus = HashMap::default();
    database.select("info_agent", suffix, &["id", "logical_index"], "", |row| {
        gpus.insert(database.integer(row, 0)?, database.integer(row, 1)?);
        Ok(())
    })?;
    Ok(gpus)
}

/// Events in order, and their correlation IDs.
#[derive(Default)]
struct Correlations {
    events: Packed,
    ids: Packed,
}

impl Correlations {
    fn read(database: &Database, suffix: &str) -> Result<Self> {
        let mut all = Self::default();
        if !database.columns("event", suffix)?.is_empty() {
            database.select("event", suffix, &["id", "?stack_id"], "ORDER BY id", |row| {
                if let (Some(event), Some(id)) = (database.integer(row, 0)?, database.integer(row, 1)?) {
                    all.events.push(event);
                    all.ids.push(id);
                }
                Ok(())
            })?;
        }
        Ok(all)
    }

    fn of(&self, event: u64, near: &mut usize) -> Option<u64> {
        self.events.find_sorted(event, near).map(|at| self.ids.get(at))
    }
}
