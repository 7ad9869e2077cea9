//! Looking at the start of a file that may be a pipe, which gives each byte only once.

use std::fs::File;
use std::io;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::util::decode::decode;

const PEEKED_BYTES: u64 = 4096;

/// The pipes that were looked at, each with the bytes that were taken from it.
static PEEKED: Mutex<Vec<(PathBuf, Vec<u8>, File)>> = Mutex::new(Vec::new());

/// The first bytes. `open` gives them again.
pub fn start_of(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let mut start = Vec::new();
    file.by_ref().take(PEEKED_BYTES).read_to_end(&mut start)?;
    if !path.is_file() {
        PEEKED.lock().unwrap_or_else(PoisonError::into_inner).push((path.to_owned(), start.clone(), file));
    }
    Ok(start)
}

/// As `start_of`, decoded.
pub fn text_at_start(path: &Path) -> io::Result<String> {
    decode(&start_of(path)?)
}

pub fn open(path: &Path) -> io::Result<impl Read + Send + use<>> {
    let peeked = PEEKED.lock().unwrap_or_else(PoisonError::into_inner).extract_if(.., |pipe| pipe.0 == path).next();
    let (start, file) = match peeked {
        Some((_, start, file)) => (start, file),
        None => (Vec::new(), File::open(path)?),
    };
    Ok(Cursor::new(start).chain(file))
}
