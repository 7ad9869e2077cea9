//! Bytes to text.

use std::io;
use std::io::{BufRead, BufReader, Read};

use flate2::bufread::MultiGzDecoder;

/// The bytes of a file that may be gzipped.
pub fn unzipped(file: impl Read + 'static) -> io::Result<Box<dyn Read>> {
    let mut file = BufReader::with_capacity(32 << 10, file);
    let is_gzipped = file.fill_buf()?.starts_with(&[0x1f, 0x8b]);
    Ok(if is_gzipped { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) })
}

/// Turns UTF-16 with a byte-order mark into UTF-8, and drops the mark.
pub fn decoder<R: Read>(bytes: R) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

pub fn decode(bytes: &[u8]) -> io::Result<String> {
    let mut decoded = Vec::new();
    decoder(bytes).read_to_end(&mut decoded)?;
    Ok(String::from_utf8_lossy(&decoded).into_owned())
}
