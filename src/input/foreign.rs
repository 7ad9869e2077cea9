//! Files of profilers that pmcdump does not read. They are called by their name, and not taken for damaged CSV.

use std::path::Path;

use crate::profile::store::timestamp::Time;
use crate::util::csv::number::leading_integer;
use crate::util::error::Error;
use crate::util::paths::file_name;
use crate::util::peek;

const USE_ROCPROFV3: &str = "profile with `rocprofv3 --kernel-trace --output-format csv`";

pub struct Foreign {
    /// What to say if it is given as a workload.
    pub error: Error,
    pub has_dispatches: bool,
    /// When its process ran, where the start of the file says so.
    pub period: Option<(Time, Time)>,
}

impl Foreign {
    pub fn profile(path: &Path, format: &str) -> Self {
        let error = Error::in_file(path, format!("this is {format}, which pmcdump does not read"), USE_ROCPROFV3);
        Self { error, has_dispatches: true, period: None }
    }
}

pub fn recognize(path: &Path) -> Option<Foreign> {
    let name = file_name(path).to_lowercase();
    let has_ending = |endings: &[&str]| endings.iter().any(|ending| name.trim_end_matches(".gz").ends_with(ending));
    if has_ending(&[".pftrace", ".perfetto-trace"]) {
        return Some(Foreign::profile(path, "a Perfetto trace"));
    }
    if has_ending(&[".otf2"]) {
        return Some(Foreign::profile(path, "an OTF2 trace"));
    }
    if has_ending(&[".xplane.pb"]) {
        return Some(Foreign::profile(path, "an XPlane profile of JAX or TensorFlow"));
    }
    let start = peek::text_at_start(path).ok()?;
    let first_key = start.trim_start().strip_prefix('{')?.trim_start();
    first_key.starts_with("\"rocprofiler-sdk-tool\"").then(|| Foreign {
        period: time_after(&start, "\"init_time\"").zip(time_after(&start, "\"fini_time\"")),
        ..Foreign::profile(path, "rocprofv3's JSON output")
    })
}

fn time_after(json: &str, key: &str) -> Option<Time> {
    let value = json.split_once(key)?.1.trim_start_matches([':', ' ']);
    leading_integer(value.as_bytes()).map(|(ns, _)| Time::from_ns(ns))
}
