//! Ranges from the regions of a rocpd database.

use serde::Deserialize;

use crate::input::rocpd::database::Database;
use crate::input::roctx::{DOMAIN, Entry, Ranges};
use crate::profile::annotations::Annotations;
use crate::profile::store::launch::Field;
use crate::profile::store::records::Records;
use crate::util::collections::{HashMap, HashSet};
use crate::util::error::Result;

/// Of one process. Empty if it has none.
pub fn ranges_of(database: &Database, suffix: &str, records: &Records) -> Result<Annotations> {
    let mut categories = HashSet::default();
    if database.has_rows("region", suffix)? && database.has_rows("string", suffix)? {
        database.select("string", suffix, &["id"], &format!("WHERE string LIKE '{DOMAIN}%'"), |row| {
            categories.extend(database.integer(row, 0)?);
            Ok(())
        })?;
    }
    if categories.is_empty() {
        return Ok(Annotations::default());
    }
    let mut events = HashSet::default();
    database.select("region", suffix, &["?event_id", "?tid"], "", |row| {
        // A range that may end on another thread has thread 0, and need not nest.
        if database.integer(row, 1)? != Some(0) {
            events.extend(database.integer(row, 0)?);
        }
        Ok(())
    })?;

    let mut ranges = Ranges::default();
    // Each range and call with its ID, that of its parent, and for a range its name.
    let mut regions = Vec::new();
    database.select(
        "event",
        suffix,
        &["id", "?stack_id", "?parent_stack_id", "?category_id", "?extdata"],
        "",
        |row| {
            if database.integer(row, 0)?.is_some_and(|event| events.contains(&event)) {
                let is_range = database.integer(row, 3)?.is_some_and(|category| categories.contains(&category));
                let name = if is_range { message(&database.text(row, 4)?) } else { None };
                regions.push((
                    database.integer(row, 1)?,
                    database.integer(row, 2)?,
                    name.map(|name| ranges.name(&name)),
                ));
            }
            Ok(())
        },
    )?;
    // A parent was opened first, so it has the lower ID.
    regions.sort_unstable();
    let mut entries = HashMap::<u64, Entry>::default();
    for (id, parent, name) in regions {
        let outer = parent.and_then(|parent| entries.get(&parent)).copied();
        entries.extend(id.zip(name.map(|name| ranges.enter(outer, name)).or(outer)));
    }
    Ok(ranges.label(records, |record| entries.get(&records.field(record, Field::CorrelationId)?).copied()))
}

/// The text of a range.
fn message(extdata: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Extdata {
        message: String,
    }
    serde_json::from_str::<Extdata>(extdata).ok().map(|extdata| extdata.message)
}
