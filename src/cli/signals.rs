//! Signals end the process only after the program that it runs and its temporary files are gone.

use std::thread;

use pmcdump::outfile::temp_files;
use signal_hook::consts::{
    FORBIDDEN, SIGBUS, SIGCHLD, SIGCONT, SIGPIPE, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH, SIGXFSZ,
};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use crate::cli::program;

/// These do not end a process, or mean that it cannot go on. The C library keeps 32 to 34.
const LEFT_ALONE: [i32; 12] =
    [SIGBUS, SIGCHLD, SIGCONT, SIGPIPE, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH, 32, 33, 34];

pub fn watch() {
    let (ready, is_ready) = std::sync::mpsc::channel();
    // The handlers are installed by the thread, so that without it signals keep their default.
    let watch = move || {
        let Ok(mut signals) = Signals::new([SIGXFSZ]) else { return };
        let ignored = ignored();
        for signal in (1..=64).filter(|signal| !FORBIDDEN.contains(signal) && !LEFT_ALONE.contains(signal)) {
            if ignored >> (signal - 1) & 1 == 0 {
                let _ = signals.add_signal(signal);
            }
        }
        let _ = ready.send(());
        // A caught SIGXFSZ makes the write fail, which is then reported like a full disk.
        for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
            let exit = || {
                let _ = emulate_default_handler(signal);
                std::process::exit(128 + signal)
            };
            program::stop_and(|| temp_files::abandon(exit));
        }
    };
    if thread::Builder::new().stack_size(64 << 10).spawn(watch).is_ok() {
        let _ = is_ready.recv();
    }
}

/// A bit for each signal that our parent has told us to ignore, as `nohup` does.
fn ignored() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok()).unwrap_or(0)
}
