//! Bytes to text.

use std::io;
use std::io::{BufRead, BufReader, Read};

use flate2::bufread::MultiGzDecoder;
use ruzstd::decoding::{FrameDecoder, StreamingDecoder};

/// The bytes of a file that may be packed with gzip or zstd.
pub fn unpacked(file: impl Read + Send + 'static) -> io::Result<Box<dyn Read + Send>> {
    let mut file = BufReader::with_capacity(32 << 10, file);
    Ok(match file.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(file)),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => Box::new(ZstdFrames(StreamingDecoder::new(file).map_err(io::Error::other)?)),
        _ => Box::new(file),
    })
}

/// The crate's reader stops after one frame, and leaves the checksum to its caller.
struct ZstdFrames<R: BufRead>(StreamingDecoder<R, FrameDecoder>);

impl<R: BufRead> Read for ZstdFrames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let length = self.0.read(buffer)?;
            if length > 0 || buffer.is_empty() {
                return Ok(length);
            }
            let frame = &self.0.decoder;
            if frame.get_checksum_from_data().is_some_and(|stored| Some(stored) != frame.get_calculated_checksum()) {
                return Err(io::Error::other("the checksum does not match"));
            }
            if self.0.get_mut().fill_buf()?.is_empty() {
                return Ok(0);
            }
            let mut next = FrameDecoder::new();
            next.init(self.0.get_mut()).map_err(io::Error::other)?;
            self.0.decoder = next;
        }
    }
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
