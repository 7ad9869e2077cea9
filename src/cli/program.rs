//! Runs a user's program with its output in a log, and stops it when a signal ends pmcdump.

use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, io};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// How long a program gets to end by itself.
const GRACE: Duration = Duration::from_secs(2);
const LAST_LINES: usize = 10;
const LAST_BYTES: u64 = 4096;

/// The program that runs now. It leads a process group of its own.
fn running() -> MutexGuard<'static, Option<Pid>> {
    static RUNNING: Mutex<Option<Pid>> = Mutex::new(None);
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `words` must have the program. What a program leaves running after it has failed is stopped.
pub fn run(words: &[OsString], log: File) -> io::Result<ExitStatus> {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).process_group(0);
    let mut current = running();
    let mut child = command.spawn()?;
    let pid = *current.insert(Pid::from_child(&child));
    drop(current);
    let status = child.wait();
    *running() = None;
    if !status.as_ref().is_ok_and(ExitStatus::success) {
        _ = kill_process_group(pid, Signal::KILL);
    }
    status
}

/// Stops the running program with its children, and calls `exit` before anything takes that for the program's failure.
pub fn stop_and(exit: impl FnOnce()) {
    let current = running();
    if let Some(leader) = *current {
        let family = family(leader);
        let send = |signal| {
            _ = kill_process_group(leader, signal);
            family.iter().for_each(|&pid| _ = kill_process(pid, signal));
        };
        send(Signal::TERM);
        let start = Instant::now();
        while family.iter().any(|&pid| parent_of(pid).is_some()) && start.elapsed() < GRACE {
            std::thread::sleep(Duration::from_millis(10));
        }
        send(Signal::KILL);
    }
    exit();
}

/// A process and all that descend from it. Launchers such as torchrun give their ranks process groups of their own.
fn family(leader: Pid) -> Vec<Pid> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?));
    let parents = Vec::from_iter(pids.filter_map(|pid| Some((pid, parent_of(pid)?))));
    let mut family = vec![leader];
    let mut next = 0;
    while let Some(&member) = family.get(next) {
        family.extend(parents.iter().filter(|(_, parent)| *parent == member).map(|(child, _)| *child));
        next += 1;
    }
    family
}

/// `None` once the process has ended.
fn parent_of(pid: Pid) -> Option<Pid> {
    let status = fs::read_to_string(format!("/proc/{}/stat", pid.as_raw_nonzero())).ok()?;
    // The state and the parent follow the name, which can hold anything.
    let mut fields = status.rsplit_once(") ")?.1.split(' ');
    fields.next().filter(|state| *state != "Z")?;
    Pid::from_raw(fields.next()?.parse().ok()?)
}

pub fn last_lines(log: &Path) -> io::Result<Vec<String>> {
    let mut file = File::open(log)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(LAST_BYTES)))?;
    let mut end = Vec::new();
    file.take(LAST_BYTES).read_to_end(&mut end)?;
    let end = String::from_utf8_lossy(&end);
    let lines = Vec::from_iter(end.split(['\n', '\r']).filter(|line| !line.trim().is_empty()).map(str::to_owned));
    Ok(lines[lines.len().saturating_sub(LAST_LINES)..].to_vec())
}
