//! Bytes to text.

use std::io;
use std::io::Read;

/// Turns UTF-16 with a byte-order mark into UTF-8, and drops the mark.
pub fn decoder<R: Read>(bytes: R) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

pub fn decode(bytes: &[u8]) -> io::Result<String> {
    let mut decoded = Vec::new();
    decoder(bytes).read_to_end(&mut decoded)?;
    Ok(String::from_utf8_lossy(&decoded).into_owned())
}
