//! Walks through a trace that is too large for memory, a chunk at a time.

use std::io;
use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::input::torch::event::Event;
use crate::input::torch::scan::{Scanner, Stop};
use crate::util::parallel;

/// About how much one thread parses at a time. It fits a core's cache.
const CHUNK_BYTES: usize = 512 << 10;
/// A few megabytes of gzip can hold a string that fills the memory.
pub const MAX_VALUE_BYTES: usize = 16 << 20;

/// It never has any of the file's text, which can hold secrets.
pub enum JsonFault {
    Io(io::Error),
    Stopped(Stop),
    TooLong,
}

impl From<io::Error> for JsonFault {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::UnexpectedEof { Self::Stopped(Stop::End) } else { Self::Io(error) }
    }
}

pub struct JsonStream<R> {
    source: R,
    buffer: Vec<u8>,
    /// What comes before this has been read.
    at: usize,
    is_chunk_new: bool,
    /// The line ends that have left the buffer.
    past_lines: u64,
}

impl<R: Read + Send> JsonStream<R> {
    pub fn new(source: R) -> Self {
        Self { source, buffer: Vec::new(), at: 0, is_chunk_new: false, past_lines: 0 }
    }

    pub fn line(&self) -> u64 {
        1 + self.past_lines + count_lines(&self.buffer[..self.at])
    }

    /// Empties the buffer.
    fn take_unread(&mut self) -> Vec<u8> {
        self.past_lines = self.line() - 1;
        let mut unread = std::mem::take(&mut self.buffer);
        unread.drain(..std::mem::take(&mut self.at));
        unread
    }

    /// Gives how many bytes came.
    fn refill(&mut self) -> io::Result<usize> {
        self.buffer = self.take_unread();
        self.is_chunk_new = true;
        read_chunk(&mut self.source, &mut self.buffer)
    }

    /// Runs `read` on what comes next, and again with more text if that ends too early.
    pub fn scan<T>(&mut self, mut read: impl FnMut(&mut Scanner) -> Result<T, Stop>) -> Result<T, JsonFault> {
        loop {
            self.at = self.buffer.len() - self.buffer[self.at..].trim_ascii_start().len();
            let mut scanner = Scanner::new(&self.buffer[self.at..]);
            let result = read(&mut scanner);
            if result.as_ref().err() != Some(&Stop::End) {
                self.at += scanner.at;
                return result.map_err(JsonFault::Stopped);
            }
            if self.buffer.len() - self.at > MAX_VALUE_BYTES {
                return Err(JsonFault::TooLong);
            }
            if self.refill()? == 0 {
                return Err(JsonFault::Stopped(Stop::End));
            }
        }
    }

    /// Calls `each` at the start of every item of the list or object that `open` begins and `close` ends.
    pub fn items(
        &mut self,
        [open, close]: [u8; 2],
        mut each: impl FnMut(&mut Self) -> Result<(), JsonFault>,
    ) -> Result<(), JsonFault> {
        self.scan(|scanner| scanner.expect(open))?;
        while !self.scan(|scanner| scanner.take(close))? {
            each(self)?;
            if !self.scan(|scanner| scanner.take(b','))? {
                return self.scan(|scanner| scanner.expect(close));
            }
        }
        Ok(())
    }

    /// Hands `add` the events of a list, in order.
    pub fn events(&mut self, threads: usize, mut add: impl FnMut(Event) + Send) -> Result<(), JsonFault> {
        self.items(*b"[]", |stream| {
            if std::mem::take(&mut stream.is_chunk_new) {
                stream.events_in_parallel(threads, &mut add)?;
            }
            stream.scan(|scanner| Event::parse(scanner).map(|event| event.into_iter().for_each(&mut add)))
        })
    }

    /// Each thread reads a piece of the list and parses it, while the others do so with theirs.
    ///
    /// A piece ends where an event does only if it parses to its very end. So the first piece that does not, and all
    /// that were read after it, are left to the plain path, which also finds the place of a fault.
    fn events_in_parallel(&mut self, threads: usize, add: impl FnMut(Event) + Send) -> Result<(), JsonFault> {
        let mut rest = self.take_unread();
        let mut read = Ok(0);
        let is_stuck = AtomicBool::new(false);
        let take = |piece: &mut Vec<u8>| {
            piece.clear();
            if is_stuck.load(Ordering::Relaxed) {
                return None;
            }
            piece.append(&mut rest);
            read = read_chunk(&mut self.source, piece);
            let end = last_cut(piece).filter(|_| read.is_ok()).unwrap_or(0);
            rest.extend(piece.drain(end..));
            is_stuck.fetch_or(end == 0, Ordering::Relaxed);
            (end > 0).then_some(())
        };
        let sink = (add, &mut self.past_lines, &mut self.buffer);
        parallel::pipeline(threads, take, sink, |(), piece, turn| {
            let events = parse_piece(piece);
            let lines = count_lines(piece);
            turn.then(|(add, past_lines, unparsed)| match events.filter(|_| unparsed.is_empty()) {
                Some(events) => {
                    events.into_iter().for_each(add);
                    **past_lines += lines;
                }
                None => {
                    is_stuck.store(true, Ordering::Relaxed);
                    unparsed.extend_from_slice(piece);
                }
            });
        });
        self.buffer.append(&mut rest);
        Ok(read.map(drop)?)
    }

    /// Whether only white space is left. Reading to the end also checks a compressed stream.
    pub fn is_at_end(&mut self) -> Result<bool, JsonFault> {
        while self.buffer[self.at..].trim_ascii_start().is_empty() {
            self.at = self.buffer.len();
            if self.refill()? == 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn read_chunk(source: impl Read, buffer: &mut Vec<u8>) -> io::Result<usize> {
    buffer.reserve(CHUNK_BYTES);
    source.take(CHUNK_BYTES as u64).read_to_end(buffer)
}

fn count_lines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}

/// The last place where an object seems to follow another.
fn last_cut(text: &[u8]) -> Option<usize> {
    memchr::memmem::rfind_iter(text, b"},")
        .map(|at| at + 2)
        .find(|&end| text[end..].trim_ascii_start().starts_with(b"{"))
}

/// `None` unless the piece is whole events, each with its comma.
fn parse_piece(piece: &[u8]) -> Option<Vec<Event<'_>>> {
    let mut scanner = Scanner::new(piece);
    let mut events = Vec::new();
    while scanner.at < piece.len() {
        events.extend(Event::parse(&mut scanner).ok()?);
        scanner.expect(b',').ok()?;
    }
    Some(events)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_looks_like_the_start_of_an_event_need_not_be_one() {
        let traps = ["0", r#""}, {\"cat\": \"kernel\"}, {""#, r#"[{}, {"cat": "kernel", "name": "0"}, {}]"#];
        for trap in traps {
            let event = |number: usize| {
                format!(
                    r#"{{"cat": "kernel", "name": "{number}", "pad": "{}", "trap": {trap}}}"#,
                    "é".repeat(number % 200)
                )
            };
            let text = format!("[{}], [{{}}, {{}}]", (0..20_000).map(event).collect::<Vec<_>>().join(",\n"));
            let mut numbers = Vec::<usize>::new();
            let mut stream = JsonStream::new(text.as_bytes());
            assert!(stream.events(3, |event| numbers.push(event.name.parse().unwrap())).is_ok());
            assert!(numbers.into_iter().eq(0..20_000), "{trap}");
            assert_eq!(stream.line(), 20_000);
        }
    }

    #[test]
    fn a_chunk_can_end_anywhere() {
        let list = r#"[-1.5e+3, {"a\"": [true, 2.25]}, "é\u00e9", 10]"#;
        for offset in 0..list.len() {
            let text = " ".repeat(CHUNK_BYTES - offset) + list;
            let mut values = Vec::<serde_json::Value>::new();
            let read = JsonStream::new(text.as_bytes())
                .items(*b"[]", |stream| stream.scan(|scanner| scanner.value().map(|raw| values.extend(raw.parse()))));
            assert!(read.is_ok(), "{offset}");
            assert_eq!(serde_json::json!(values), serde_json::json!([-1500.0, {"a\"": [true, 2.25]}, "éé", 10]));
        }
    }
}
