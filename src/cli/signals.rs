//! Signals end the process only after its temporary files are gone.

use std::thread;

use pmcdump::report::atomic;
use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

pub fn watch() {
    let (ready, is_ready) = std::sync::mpsc::channel();
    // The handlers are installed by the thread, so that without it signals keep their default.
    let watch = move || {
        let Ok(mut signals) = Signals::new([SIGINT, SIGTERM, SIGXFSZ]) else { return };
        let _ = ready.send(());
        // A caught SIGXFSZ makes the write fail, which is then reported like a full disk.
        for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
            atomic::abandon(|| drop(emulate_default_handler(signal)));
        }
    };
    if thread::Builder::new().stack_size(64 << 10).spawn(watch).is_ok() {
        let _ = is_ready.recv();
    }
}
