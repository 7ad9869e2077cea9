//! Walks through a trace that is too large for memory, a chunk at a time.

use std::io;
use std::io::Read;
use std::sync::{Mutex, PoisonError};

use crate::input::torch::event::Event;
use crate::input::torch::scan::{Scanner, Stop};
use crate::util::parallel;

const CHUNK_BYTES: usize = 2 << 20;
/// About how much of the list of events one thread parses at a time.
const PIECE_BYTES: usize = 64 << 10;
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
        1 + self.past_lines + memchr::memchr_iter(b'\n', &self.buffer[..self.at]).count() as u64
    }

    /// Gives how many bytes came.
    fn refill(&mut self) -> io::Result<usize> {
        self.past_lines = self.line() - 1;
        self.buffer.drain(..std::mem::take(&mut self.at));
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
    pub fn events(&mut self, threads: usize, mut add: impl FnMut(Event)) -> Result<(), JsonFault> {
        self.items(*b"[]", |stream| {
            if std::mem::take(&mut stream.is_chunk_new) {
                stream.events_in_parallel(threads, &mut add)?;
            }
            stream.scan(|scanner| Event::parse(scanner).map(|event| event.into_iter().for_each(&mut add)))
        })
    }

    /// Parses each chunk in pieces while the next one is read.
    ///
    /// A piece ends where an event does only if it parses to its very end. So the first piece that does not, and the
    /// rest of its chunk, are left to the plain path, which also finds the place of a fault.
    fn events_in_parallel(&mut self, threads: usize, mut add: impl FnMut(Event)) -> Result<(), JsonFault> {
        let mut next = Vec::new();
        loop {
            let (pieces, rest) = pieces(&self.buffer[self.at..]);
            if pieces.is_empty() {
                return Ok(());
            }
            next.clear();
            next.extend_from_slice(rest);
            let reader = Mutex::new((&mut self.source, &mut next));
            let read_ahead = || {
                let (source, next) = &mut *reader.lock().unwrap_or_else(PoisonError::into_inner);
                read_chunk(source, next)
            };
            let (read, parsed) = parallel::beside(threads, read_ahead, &pieces, |piece| parse_piece(piece));
            let is_whole = parsed.iter().all(Option::is_some);
            for (events, piece) in parsed.into_iter().map_while(|events| events).zip(&pieces) {
                events.into_iter().for_each(&mut add);
                self.at += piece.len();
            }
            let read = read?;
            if !is_whole {
                self.buffer.extend_from_slice(&next[next.len() - read..]);
                return Ok(());
            }
            self.past_lines = self.line() - 1;
            self.at = 0;
            std::mem::swap(&mut self.buffer, &mut next);
        }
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

/// Cuts the text where an object seems to follow another. Also gives what is left after the last such place.
fn pieces(mut text: &[u8]) -> (Vec<&[u8]>, &[u8]) {
    let next_end = |text: &[u8]| {
        let mut ends = memchr::memmem::find_iter(text.get(PIECE_BYTES..)?, b"},").map(|at| PIECE_BYTES + at + 2);
        ends.find(|&end| text[end..].trim_ascii_start().starts_with(b"{"))
    };
    let mut pieces = Vec::new();
    while let Some(end) = next_end(text) {
        pieces.push(&text[..end]);
        text = &text[end..];
    }
    (pieces, text)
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
