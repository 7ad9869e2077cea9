//! Hashes of files and names.

use std::fs::File;
use std::io;
use std::io::Read;
use std::path::Path;

use md5::Md5;
use sha2::{Digest, Sha256};

use crate::util::error::{Error, Result};

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A short stand-in for a name. Baselines store it, so it must never change.
pub fn fingerprint(name: &str) -> u64 {
    Md5::digest(name).iter().take(6).fold(0, |number, byte| number << 8 | u64::from(*byte))
}

pub fn sha256(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}

pub fn sha256_of_file(path: &Path) -> Result<String> {
    let hash = || -> io::Result<String> {
        let mut file = File::open(path)?;
        let mut hasher = Sha256::new();
        let mut buffer = vec![0; 128 << 10];
        loop {
            match file.read(&mut buffer)? {
                0 => return Ok(hex(&hasher.finalize())),
                length => hasher.update(&buffer[..length]),
            }
        }
    };
    hash().map_err(|error| Error::reading(path, &error))
}
