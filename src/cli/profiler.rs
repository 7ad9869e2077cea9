//! Profiles a build once, into a new folder.

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{fs, io};

use pmcdump::util::error::{Error, Result};
use pmcdump::util::escape::{printable, quote};
use pmcdump::util::paths::show_path;

use crate::cli::program;
use crate::cli::session::Session;

const PROFILER: &str = "rocprofv3";
/// In a command, it stands for the folder that the program records itself into.
const FOLDER: &str = "{dir}";

/// The words of the command that runs one build.
#[derive(Clone)]
pub struct BuildCommand(Vec<String>);

impl FromStr for BuildCommand {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let words = shlex::split(text).ok_or("close its last quote")?;
        if words.is_empty() { Err("name a program") } else { Ok(Self(words)) }
    }
}

impl BuildCommand {
    pub fn records_itself(&self) -> bool {
        self.0.iter().any(|word| word.contains(FOLDER))
    }
}

/// One call of `bench`.
pub struct Profiler<'a> {
    /// It is new, and has all runs of this call.
    pub folder: PathBuf,
    has_markers: bool,
    session: &'a Session,
}

impl<'a> Profiler<'a> {
    pub fn new(output: &Path, has_markers: bool, session: &'a Session) -> Result<Self> {
        fs::create_dir_all(output).map_err(|error| Error::writing(output, &error))?;
        let create = |folder: PathBuf| match fs::create_dir(&folder) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => None,
            Err(error) => Some(Err(Error::writing(&folder, &error))),
            Ok(()) => Some(Ok(Self { folder, has_markers, session })),
        };
        (1..).find_map(|number| create(output.join(format!("bench-{number}")))).expect("some name is free")
    }

    /// Profiles `command` into the folder `name`, and hands that to `read`. `counters` has rocprofv3's options for a
    /// plan, and is empty for a kernel trace.
    pub fn record<T>(
        &self,
        name: &str,
        command: &BuildCommand,
        counters: &[OsString],
        read: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<T> {
        let folder = self.folder.join(name);
        let log = folder.with_extension("log");
        let writing = |error| Error::writing(&folder, &error);
        fs::create_dir(&folder).map_err(writing)?;
        // The program may change its working folder.
        let words = self.words(command, counters, std::path::absolute(&folder).map_err(writing)?);
        self.session.note(format!("profiling {name} into {}", show_path(&folder)));
        let status = program::run(&words, File::create_new(&log).map_err(writing)?).map_err(|error| {
            let next_step =
                if command.records_itself() { "check the command" } else { "put ROCm's `bin` folder on the path" };
            Error::new(format!("cannot run {}: {error}", quote(&words[0].to_string_lossy())), next_step)
        })?;
        let with_output = |cause: String, next_step: &str| {
            let lines = program::last_lines(&log).unwrap_or_default();
            let lines: String = lines.iter().map(|line| format!("\n  | {}", printable(line))).collect();
            let output = if lines.is_empty() {
                "it printed nothing".into()
            } else {
                format!("{} ends with:{lines}", show_path(&log))
            };
            Error::new(format!("{cause}; {output}"), next_step)
        };
        if !status.success() {
            let next_step =
                "mend the program or its command; no shell runs it, so use `env` for variables and `sh -c` for pipes";
            return Err(with_output(format!("the run {name} failed with {status}"), next_step));
        }
        read(&folder).map_err(|error| {
            // An error in the rules or the options is not the program's.
            if !error.cause.contains(&show_path(&folder)) {
                return error;
            }
            let cause = format!("the run {name} recorded no dispatch that can be read ({})", error.cause);
            with_output(
                cause,
                "check that the program launches kernels, and that it ends by itself and not by a signal",
            )
        })
    }

    fn words(&self, command: &BuildCommand, counters: &[OsString], folder: PathBuf) -> Vec<OsString> {
        let filled = |word: &String| Vec::from_iter(word.split(FOLDER).map(OsString::from)).join(folder.as_os_str());
        let mut words = Vec::<OsString>::new();
        if !command.records_itself() {
            words.push(PROFILER.into());
            words.extend_from_slice(counters);
            if counters.is_empty() {
                words.push("--kernel-trace".into());
            }
            if self.has_markers {
                words.push("--marker-trace".into());
            }
            // A database would hold the runner's environment.
            words.extend(["--output-format".into(), "csv".into(), "-d".into(), folder.clone().into(), "--".into()]);
        }
        words.extend(command.0.iter().map(filled));
        words
    }
}
