//! A window on the text of a file, which may be compressed or UTF-16.

use std::fs::File;
use std::io;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use crate::util::decode::{decoder, unpacked};
use crate::util::peek;
use crate::util::progress::Progress;

/// Small enough to stay in the CPU's cache between the read and the parse.
const WINDOW: usize = 128 << 10;

pub struct Window {
    reader: Box<dyn Read>,
    buffer: Vec<u8>,
    unread: Range<usize>,
    /// Where `unread` starts in the text.
    offset: u64,
    at_end: bool,
    /// Held back until the text before it is used up, so that it is reported at the right line.
    failure: Option<io::Error>,
}

impl Window {
    pub fn open(path: &Path, progress: &Progress) -> io::Result<Self> {
        let bytes = unpacked(Counted(peek::open(path)?, progress.clone()))?;
        Ok(Self::new(Box::new(decoder(bytes)), 0))
    }

    /// Part of a file, whose bytes are taken as they are.
    pub fn open_range(path: &Path, range: Range<u64>, progress: &Progress) -> io::Result<Self> {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(range.start))?;
        let reader = Counted(file.take(range.end.saturating_sub(range.start)), progress.clone());
        Ok(Self::new(Box::new(reader), range.start))
    }

    fn new(reader: Box<dyn Read>, offset: u64) -> Self {
        Self { reader, buffer: vec![0; WINDOW], unread: 0..0, offset, at_end: false, failure: None }
    }

    #[inline]
    pub fn unread(&self) -> &[u8] {
        &self.buffer[self.unread.clone()]
    }

    /// Whether `unread` is all that is left.
    pub fn at_end(&self) -> bool {
        self.at_end
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn consume(&mut self, length: usize) {
        self.unread.start += length;
        self.offset += length as u64;
    }

    /// The last `length` bytes that were consumed. Valid until the next `refill`.
    pub fn consumed(&self, length: usize) -> &[u8] {
        &self.buffer[self.unread.start - length..self.unread.start]
    }

    pub fn consumed_in_window(&self) -> &[u8] {
        &self.buffer[..self.unread.start]
    }

    /// Extends `unread`, by no more than it takes to pass `limit` bytes.
    pub fn refill(&mut self, limit: usize) -> io::Result<()> {
        self.failure.take().map_or(Ok(()), Err)?;
        self.extend(limit);
        Ok(())
    }

    /// As `refill`, but it keeps a failure to itself.
    pub fn extend(&mut self, limit: usize) {
        if self.at_end {
            return;
        }
        self.buffer.copy_within(self.unread.clone(), 0);
        self.unread = 0..self.unread.len();
        if self.unread.end * 2 > self.buffer.len() {
            self.buffer.resize((self.buffer.len() * 2).min(limit + WINDOW), 0);
        }
        while self.unread.end < self.buffer.len() && !self.at_end && self.failure.is_none() {
            match self.reader.read(&mut self.buffer[self.unread.end..]) {
                Ok(0) => self.at_end = true,
                Ok(length) => self.unread.end += length,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => self.failure = Some(error),
            }
        }
    }
}

struct Counted<R>(R, Progress);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&length| self.1.advance(length as u64))
    }
}
