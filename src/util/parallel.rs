//! Spreading work over threads so that the result does not depend on their number.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use crate::util::collections::order::Order;
use crate::util::error::{Error, Result};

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
    done.order_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}

/// As `map`, with one other task that starts first.
pub fn beside<T: Sync, R: Send, O: Send>(
    threads: usize,
    other: impl Fn() -> O + Sync,
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
) -> (O, Vec<R>) {
    let tasks: Vec<Option<&T>> = [None].into_iter().chain(items.iter().map(Some)).collect();
    let done = map(threads, &tasks, |task| task.map_or_else(|| (Some(other()), None), |item| (None, Some(work(item)))));
    let (others, results): (Vec<_>, Vec<_>) = done.into_iter().unzip();
    (
        others.into_iter().flatten().next().expect("the first task is the other one"),
        results.into_iter().flatten().collect(),
    )
}

/// Runs two tasks, at once if there are two threads.
pub fn both<A: Send, B: Send>(threads: usize, first: impl Fn() -> A + Sync, second: impl Fn() -> B + Sync) -> (A, B) {
    let (first, mut second) = beside(threads, first, &[()], |()| second());
    (first, second.remove(0))
}

/// Runs `work` on the items in parallel, and `deliver` on each result in order.
///
/// A thread delivers its own result when its turn comes, so it holds one at a time and can reuse
/// its `State`. The first error ends the work.
pub fn in_order<T: Sync, State: Default>(
    threads: usize,
    items: &[T],
    work: impl Fn(&T, &mut State) + Sync,
    deliver: impl FnMut(&T, &mut State) -> Result<()> + Send,
) -> Result<()> {
    let next = AtomicUsize::new(0);
    let turn = Turn { item: 0, deliver, is_over: false, failure: None };
    let queue = Queue { turn: Mutex::new(turn), changed: Condvar::new() };
    on_threads(threads.min(items.len()), || {
        let _alarm = PanicAlarm(&queue);
        let mut state = State::default();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { break };
            work(item, &mut state);
            let waited = queue.changed.wait_while(queue.lock(), |turn| turn.item != index && !turn.is_over);
            let mut turn = waited.unwrap_or_else(PoisonError::into_inner);
            if turn.is_over {
                break;
            }
            turn.failure = (turn.deliver)(item, &mut state).err();
            turn.is_over = turn.failure.is_some();
            turn.item += 1;
            queue.changed.notify_all();
        }
    });
    queue.lock().failure.take().map_or(Ok(()), Err)
}

struct Turn<D> {
    item: usize,
    deliver: D,
    is_over: bool,
    failure: Option<Error>,
}

struct Queue<D> {
    turn: Mutex<Turn<D>>,
    changed: Condvar,
}

impl<D> Queue<D> {
    fn lock(&self) -> MutexGuard<'_, Turn<D>> {
        self.turn.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Releases the other threads if this one panics, as its turn would never end.
struct PanicAlarm<'a, D>(&'a Queue<D>);

impl<D> Drop for PanicAlarm<'_, D> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.lock().is_over = true;
            self.0.changed.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_arrive_in_order_until_one_fails() {
        let (items, mut arrived): (Vec<u32>, _) = ((0..99).collect(), Vec::new());
        let deliver = |_: &u32, square: &mut u32| {
            arrived.push(*square);
            if *square == 16 { Err(Error::new("full", "")) } else { Ok(()) }
        };
        assert_eq!(in_order(4, &items, |item, square| *square = item * item, deliver).unwrap_err().cause, "full");
        assert_eq!(arrived, [0, 1, 4, 9, 16]);
    }

    #[test]
    fn a_panic_in_one_thread_ends_them_all() {
        let run = || in_order(3, &[0, 1, 2, 3], |&item, (): &mut ()| assert_ne!(item, 0), |_, ()| Ok(()));
        assert!(std::panic::catch_unwind(run).is_err());
    }
}
