//! The words of a metric's note.

use crate::eval::bound::Note;

/// They need no quoting in CSV: names have no commas or quotes.
#[inline]
pub fn push_note(out: &mut Vec<u8>, note: &Note) {
    if note.is_empty() {
        return;
    }
    let start = out.len();
    let mut add = |parts: &[&str]| {
        if out.len() > start {
            out.extend_from_slice(b"; ");
        }
        parts.iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
    };
    note.missing().for_each(|missing| add(&missing.words()));
    note.remarks.words().for_each(|words| add(&[words]));
}

pub fn note_text(note: &Note) -> String {
    let mut text = Vec::new();
    push_note(&mut text, note);
    String::from_utf8_lossy(&text).into_owned()
}
