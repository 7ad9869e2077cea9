//! Walks through a JSON object that is too large for memory, and hands its values to `serde_json`.
//!
//! Its own reader of streams is several times slower than its reader of slices.

use std::io;
use std::io::Read;

use serde_json::value::RawValue;

use crate::util::parallel;

const CHUNK_BYTES: usize = 2 << 20;
/// About how much of a list one thread parses at a time.
const PIECE_BYTES: usize = 64 << 10;

/// It never has any of the file's text, which can hold secrets.
pub enum JsonFault {
    Io(io::Error),
    Cut,
    Invalid,
    /// Valid JSON that the parser of the value did not accept.
    Unexpected,
}

impl From<io::Error> for JsonFault {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::UnexpectedEof { Self::Cut } else { Self::Io(error) }
    }
}

pub struct JsonStream<R> {
    source: R,
    decoder: encoding_rs::Decoder,
    buffer: String,
    /// What comes before this has been read.
    at: usize,
    /// The buffer without a number at its end, which may go on in the next chunk.
    parsable: usize,
    is_chunk_new: bool,
    has_all: bool,
    /// The line ends that have left the buffer.
    past_lines: u64,
}

/// A value from the start of a text, and how long it was.
pub type Parsed<T> = Result<(T, usize), serde_json::Error>;

pub fn parse_start<'a, T: serde::Deserialize<'a>>(text: &'a str) -> Parsed<T> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let value = values.next().unwrap_or_else(|| serde_json::from_str(""))?;
    Ok((value, values.byte_offset()))
}

impl<R: Read> JsonStream<R> {
    pub fn new(source: R) -> Self {
        let decoder = encoding_rs::UTF_8.new_decoder();
        Self {
            source,
            decoder,
            buffer: String::new(),
            at: 0,
            parsable: 0,
            is_chunk_new: false,
            has_all: false,
            past_lines: 0,
        }
    }

    pub fn line(&self) -> u64 {
        1 + self.past_lines + memchr::memchr_iter(b'\n', &self.buffer.as_bytes()[..self.at]).count() as u64
    }

    /// At least doubles what is left, so that a large value is parsed only a few times.
    fn refill(&mut self) -> Result<(), JsonFault> {
        if self.has_all {
            return Err(JsonFault::Cut);
        }
        self.past_lines = self.line() - 1;
        self.buffer.drain(..std::mem::take(&mut self.at));
        let wanted = self.buffer.len().max(CHUNK_BYTES);
        let mut bytes = Vec::with_capacity(wanted);
        self.has_all = self.source.by_ref().take(wanted as u64).read_to_end(&mut bytes)? < wanted;
        self.buffer.reserve(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        _ = self.decoder.decode_to_string(&bytes, &mut self.buffer, self.has_all);
        self.parsable = self.buffer.trim_end_matches(|letter| "0123456789+-.eE".contains(letter)).len();
        self.is_chunk_new = true;
        Ok(())
    }

    /// The next byte that is no white space, without taking it.
    fn peek(&mut self) -> Result<u8, JsonFault> {
        loop {
            match self.buffer.as_bytes().get(self.at) {
                Some(byte) if byte.is_ascii_whitespace() => self.at += 1,
                Some(&byte) => return Ok(byte),
                None => self.refill()?,
            }
        }
    }

    /// Takes `mark` if it comes next.
    pub fn take(&mut self, mark: u8) -> Result<bool, JsonFault> {
        let is_next = self.peek()? == mark;
        self.at += usize::from(is_next);
        Ok(is_next)
    }

    /// Calls `each` at the start of every item of the list or object that `open` begins and `close` ends.
    pub fn items(
        &mut self,
        [open, close]: [u8; 2],
        mut each: impl FnMut(&mut Self) -> Result<(), JsonFault>,
    ) -> Result<(), JsonFault> {
        if !self.take(open)? {
            return Err(JsonFault::Invalid);
        }
        while !self.take(close)? {
            each(self)?;
            if !self.take(b',')? && self.peek()? != close {
                return Err(JsonFault::Invalid);
            }
        }
        Ok(())
    }

    /// Hands `add` what `parse` makes of the objects of a list, in order.
    pub fn list<T: Send>(
        &mut self,
        threads: usize,
        parse: impl Fn(&str) -> Parsed<Option<T>> + Sync,
        mut add: impl FnMut(T),
    ) -> Result<(), JsonFault> {
        self.items(*b"[]", |stream| {
            // Objects begin where a piece ends only if it parses to its very end. So the first piece that does not,
            // and the rest of the chunk, are left to the plain path, which also finds the place of a fault.
            if std::mem::take(&mut stream.is_chunk_new) {
                let pieces = pieces(&stream.buffer[stream.at..]);
                let parsed = parallel::map(threads, &pieces, |piece| Some((parse_piece(piece, &parse)?, piece.len())));
                for (objects, length) in parsed.into_iter().map_while(|piece| piece) {
                    objects.into_iter().for_each(&mut add);
                    stream.at += length;
                }
            }
            stream.value(&parse).map(|object| object.into_iter().for_each(&mut add))
        })
    }

    /// `parse` is called again with more text if it ends too early.
    pub fn value<T>(&mut self, mut parse: impl FnMut(&str) -> Parsed<T>) -> Result<T, JsonFault> {
        self.peek()?;
        loop {
            match parse(&self.buffer[self.at..self.parsable.max(self.at)]) {
                Ok((value, length)) => {
                    self.at += length;
                    return Ok(value);
                }
                Err(error) if !error.is_eof() => {
                    self.past_lines += error.line().saturating_sub(1) as u64;
                    return Err(if error.is_data() { JsonFault::Unexpected } else { JsonFault::Invalid });
                }
                _ => self.refill()?,
            }
        }
    }

    /// The next value, if it has this type.
    pub fn owned<T: serde::de::DeserializeOwned>(&mut self) -> Result<Option<T>, JsonFault> {
        self.value(|text| {
            parse_start::<&RawValue>(text).map(|(raw, length)| (serde_json::from_str(raw.get()).ok(), length))
        })
    }

    /// Whether only white space is left. Reading to the end also checks a gzip stream.
    pub fn is_at_end(&mut self) -> Result<bool, JsonFault> {
        match self.peek() {
            Err(JsonFault::Cut) if self.has_all => Ok(true),
            other => other.map(|_| false),
        }
    }
}

/// Cuts the text where an object seems to follow another. What is left after the last such place is no piece.
fn pieces(mut text: &str) -> Vec<&str> {
    let next_end = |text: &str| {
        let after = text.ceil_char_boundary(PIECE_BYTES);
        let mut ends = text[after..].match_indices("},").map(|(at, _)| after + at + 2);
        ends.find(|&end| text[end..].trim_ascii_start().starts_with('{'))
    };
    let mut pieces = Vec::new();
    while let Some(end) = next_end(text) {
        pieces.push(&text[..end]);
        text = &text[end..];
    }
    pieces
}

/// `None` unless the piece is whole values, each with its comma.
fn parse_piece<T>(mut piece: &str, parse: impl Fn(&str) -> Parsed<Option<T>>) -> Option<Vec<T>> {
    let mut objects = Vec::new();
    while !piece.is_empty() {
        piece = piece.trim_ascii_start();
        let (object, length) = parse(piece).ok()?;
        objects.extend(object);
        piece = piece[length..].trim_ascii_start().strip_prefix(',')?;
    }
    Some(objects)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_looks_like_the_start_of_an_object_need_not_be_one() {
        #[derive(serde::Deserialize)]
        struct Numbered {
            number: Option<usize>,
        }
        let traps = ["0", r#""}, {\"number\": 0}, {""#, r#"[{"number": 0}, {"number": 0}, {}]"#];
        for trap in traps {
            let object = |number: usize| {
                format!(r#"{{"number": {number}, "pad": "{}", "trap": {trap}}}"#, "é".repeat(number % 200))
            };
            let text = format!("[{}], [{{}}, {{}}]", (0..20_000).map(object).collect::<Vec<_>>().join(",\n"));
            let mut numbers = Vec::new();
            let parse = |text: &str| parse_start(text).map(|(Numbered { number }, length)| (number, length));
            assert!(JsonStream::new(text.as_bytes()).list(3, parse, |number| numbers.push(number)).is_ok());
            assert!(numbers.into_iter().eq(0..20_000), "{trap}");
        }
    }

    #[test]
    fn a_chunk_can_end_anywhere() {
        let list = r#"[-1.5e+3, {"a\"": [true, 2.25]}, "é\u00e9", 10]"#;
        for offset in 0..list.len() {
            let text = " ".repeat(CHUNK_BYTES - offset) + list;
            let mut values = Vec::new();
            let read = JsonStream::new(text.as_bytes())
                .items(*b"[]", |stream| stream.owned::<serde_json::Value>().map(|value| values.extend(value)));
            assert!(read.is_ok(), "{offset}");
            assert_eq!(serde_json::json!(values), serde_json::json!([-1500.0, {"a\"": [true, 2.25]}, "éé", 10]));
        }
    }
}
