//! Spreading work over threads so that the result does not depend on their number.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use crate::util::collections::order::Order;
use crate::util::error::Result;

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
    let mut rest = items.iter();
    let has_failed = AtomicBool::new(false);
    let take = |_: &mut State| rest.next().filter(|_| !has_failed.load(Ordering::Relaxed));
    let (_, result) = pipeline(threads.min(items.len()), take, (deliver, Ok(())), |item, state, turn| {
        work(item, state);
        turn.then(|(deliver, result)| {
            if result.is_ok() {
                *result = deliver(item, state);
                has_failed.store(result.is_err(), Ordering::Relaxed);
            }
        });
    });
    result
}

/// Threads `take` an item one at a time, and `work` on it at once. Each must then use its turn at the `sink`, which
/// comes in the order of the items. A thread keeps its `State` from item to item.
pub fn pipeline<T, State: Default, Sink: Send>(
    threads: usize,
    take: impl FnMut(&mut State) -> Option<T> + Send,
    sink: Sink,
    work: impl Fn(T, &mut State, Turn<Sink>) + Sync,
) -> Sink {
    let source = Mutex::new((0.., take));
    let queue = Queue { next: Mutex::new((Some(0), sink)), changed: Condvar::new() };
    on_threads(threads, || {
        let _alarm = PanicAlarm(&queue);
        let mut state = State::default();
        loop {
            let mut source = source.lock().unwrap_or_else(PoisonError::into_inner);
            let Some((item, number)) = (source.1)(&mut state).zip(source.0.next()) else { break };
            drop(source);
            work(item, &mut state, Turn { queue: &queue, number });
        }
    });
    queue.next.into_inner().unwrap_or_else(PoisonError::into_inner).1
}

#[must_use]
pub struct Turn<'a, Sink> {
    queue: &'a Queue<Sink>,
    number: usize,
}

impl<Sink> Turn<'_, Sink> {
    /// Waits until all earlier items have had theirs.
    pub fn then(self, deliver: impl FnOnce(&mut Sink)) {
        let waited =
            self.queue.changed.wait_while(self.queue.lock(), |(next, _)| next.is_some_and(|next| next != self.number));
        let (next, sink) = &mut *waited.unwrap_or_else(PoisonError::into_inner);
        if let Some(next) = next {
            deliver(sink);
            *next += 1;
        }
        self.queue.changed.notify_all();
    }
}

struct Queue<Sink> {
    /// With the number of the item whose turn it is. That is `None` after a panic.
    next: Mutex<(Option<usize>, Sink)>,
    changed: Condvar,
}

impl<Sink> Queue<Sink> {
    fn lock(&self) -> MutexGuard<'_, (Option<usize>, Sink)> {
        self.next.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Releases the other threads if this one panics, as its turn would never end.
struct PanicAlarm<'a, D>(&'a Queue<D>);

impl<D> Drop for PanicAlarm<'_, D> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.lock().0 = None;
            self.0.changed.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::error::Error;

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
