//! Writes one process of a synthetic job in any layout.

use std::io::Write;

use flate2::write::GzEncoder;
use rusqlite::{Connection, params};

use crate::sandbox::Sandbox;

/// Any run with times passes them.
pub const RULES: &str = "rules: [{formula: End_Timestamp - Start_Timestamp, min: 1}]";

/// Dispatch N, from 1 on, takes 500 + N ns. It has 64 waves, and the value 10 * PID + N for `counter`.
#[derive(Debug, Clone, Copy)]
pub struct Process {
    pub pid: u64,
    pub start: u64,
    pub dispatches: u64,
    /// `None` for a pass that counted nothing: it has counter `B` and the waves at 0.
    pub counter: Option<&'static str>,
}

impl Process {
    /// Its ID, its start, its end and its counters.
    pub fn rows(self) -> impl Iterator<Item = (u64, u64, u64, [(&'static str, u64); 2])> {
        (1..=self.dispatches).map(move |id| {
            let start = self.start + id * 10_007;
            let counted = |name| [("SQ_WAVES", 64), (name, 10 * self.pid + id)];
            (id, start, start + 500 + id, self.counter.map_or([("SQ_WAVES", 0), ("B", 0)], counted))
        })
    }

    /// The name says whether it is a database, a trace, a wide file or a long one, and whether it is gzipped.
    pub fn write(self, sandbox: &Sandbox, name: &str) {
        if name.ends_with(".db") {
            return self.write_database(sandbox, name);
        }
        let (is_trace, is_wide) = (name.contains("kernel_trace"), name.contains("/pmc_perf"));
        let mut text = String::new();
        for (id, start, end, [(witness, waves), (counter, value)]) in self.rows() {
            let cells = format!("{id},Agent 2,{},k{},{start},{end}", self.pid, id % 2);
            let (columns, rows) = match (is_trace, is_wide) {
                (true, _) => ("Kind".into(), format!("{cells},KERNEL_DISPATCH\n")),
                (_, true) => (format!("{witness},{counter}"), format!("{cells},{waves},{value}\n")),
                _ => (
                    "Counter_Name,Counter_Value".into(),
                    format!("{cells},{witness},{waves}\n{cells},{counter},{value}\n"),
                ),
            };
            if text.is_empty() {
                text = format!("Dispatch_Id,Agent_Id,Process_Id,Kernel_Name,Start_Timestamp,End_Timestamp,{columns}\n");
            }
            text += &rows;
        }
        if !name.ends_with(".gz") {
            return sandbox.write(name, text);
        }
        let mut encoder = GzEncoder::new(Vec::new(), Default::default());
        encoder.write_all(text.as_bytes()).unwrap();
        sandbox.write(name, encoder.finish().unwrap());
    }

    fn write_database(self, sandbox: &Sandbox, name: &str) {
        let (pid, counter) = (self.pid, self.counter.unwrap_or("B"));
        let database = create_database(sandbox, name, pid, 2, &["SQ_WAVES", counter]);
        for (id, start, end, [(_, waves), (_, value)]) in self.rows() {
            let [id, start, end, waves, value] = [id, start, end, waves, value].map(|number| number as i64);
            let dispatch = format!(
                "INSERT INTO rocpd_kernel_dispatch_{pid} (dispatch_id, event_id, kernel_id, start, end) VALUES (?1, ?1, ?1 % 2, ?2, ?3)"
            );
            database.execute(&dispatch, params![id, start, end]).unwrap();
            let values =
                format!("INSERT INTO rocpd_pmc_event_{pid} VALUES (?1, 1, ?2 / 2), (?1, 1, ?2 / 2), (?1, 2, ?3)");
            database.execute(&values, params![id, waves, value]).unwrap();
        }
    }
}

/// Adds the empty tables of a process with the kernels `k0` and `k1`. The counters have the IDs from 1 on.
pub fn create_database(sandbox: &Sandbox, name: &str, pid: u64, gpu: usize, counters: &[&str]) -> Connection {
    std::fs::create_dir_all(sandbox.path(name).parent().unwrap()).unwrap();
    let database = Connection::open(sandbox.path(name)).unwrap();
    let counters: Vec<String> =
        (1..).zip(counters).map(|(id, name)| format!("SELECT {id} AS id, '{name}' AS name")).collect();
    let schema = format!(
        "PRAGMA synchronous = OFF; \
         CREATE TABLE rocpd_metadata_{pid} AS SELECT 'schema_version' AS tag, '3' AS value; \
         CREATE TABLE rocpd_info_pmc_{pid} AS {}; \
         CREATE TABLE rocpd_info_agent_{pid} AS SELECT 1 AS id, {gpu} AS logical_index; \
         CREATE TABLE rocpd_info_kernel_symbol_{pid} AS SELECT 0 AS id, 'k0' AS display_name UNION SELECT 1, 'k1'; \
         CREATE TABLE rocpd_pmc_event_{pid} (event_id, pmc_id, value); \
         CREATE TABLE rocpd_kernel_dispatch_{pid} (dispatch_id, event_id, kernel_id, grid_size_x, start, end, pid DEFAULT {pid}, \
         agent_id DEFAULT 1, grid_size_y, grid_size_z, workgroup_size_x, workgroup_size_y, workgroup_size_z);",
        counters.join(" UNION ")
    );
    database.execute_batch(&schema).unwrap();
    database
}
