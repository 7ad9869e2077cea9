//! Spreading work over threads so that the result does not depend on their number.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;

use crate::support::error::{Error, Result};

/// Runs `work` on this thread and on as many more as the system grants, up to `threads` in all.
fn on_threads(threads: usize, work: impl Fn() + Sync) {
    thread::scope(|scope| {
        for _ in 1..threads {
            if thread::Builder::new().spawn_scoped(scope, &work).is_err() {
                break;
            }
        }
        work();
    });
}

/// `items.map(work)`, in order.
pub fn map<T: Sync, R: Send>(threads: usize, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let done = Mutex::new(Vec::with_capacity(items.len()));
    on_threads(threads.min(items.len()), || {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { break };
            let result = work(item);
            done.lock().unwrap_or_else(PoisonError::into_inner).push((index, result));
        }
    });
    let mut done = done.into_inner().unwrap_or_else(PoisonError::into_inner);
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}

/// Renders batches in parallel and hands their bytes to `write` in order.
///
/// Each thread writes its own buffer when its turn comes, so it holds one batch at a time.
pub fn stream<T: Sync, Scratch: Default>(
    threads: usize,
    batches: &[T],
    render: impl Fn(&T, &mut Scratch, &mut Vec<u8>) + Sync,
    write: impl FnMut(&[u8]) -> Result<()> + Send,
) -> Result<()> {
    struct Turn<W> {
        batch: usize,
        write: W,
        failure: Option<Error>,
    }
    let next = AtomicUsize::new(0);
    let turn = Mutex::new(Turn { batch: 0, write, failure: None });
    let turn_changed = Condvar::new();
    on_threads(threads.min(batches.len()), || {
        let (mut scratch, mut bytes) = (Scratch::default(), Vec::new());
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(batch) = batches.get(index) else { break };
            bytes.clear();
            render(batch, &mut scratch, &mut bytes);
            let waiting = turn.lock().unwrap_or_else(PoisonError::into_inner);
            let mut turn = turn_changed
                .wait_while(waiting, |turn| turn.batch != index && turn.failure.is_none())
                .unwrap_or_else(PoisonError::into_inner);
            if turn.failure.is_some() {
                break;
            }
            turn.failure = (turn.write)(&bytes).err();
            turn.batch += 1;
            turn_changed.notify_all();
        }
    });
    turn.into_inner().unwrap_or_else(PoisonError::into_inner).failure.map_or(Ok(()), Err)
}
