//! Steps through JSON text without converting it.
//!
//! `serde_json` cannot do this job. It refuses the raw control characters that the profiler leaves in names, and it is
//! too slow at skipping the nine tenths of a trace that do not matter.

use std::borrow::Cow;

/// Traces nest a few levels deep. The limit keeps a damaged one from exhausting the stack.
const MAX_DEPTH: u32 = 128;

/// Why a value could not be read.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stop {
    /// The text ends inside it.
    End,
    Invalid,
    /// It is valid JSON, but not what the trace must have there.
    Unexpected,
}

pub struct Scanner<'a> {
    text: &'a [u8],
    /// What comes before this has been read.
    pub at: usize,
}

/// The text of a value, as the file has it. Empty for one that is absent.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Raw<'a>(pub &'a [u8]);

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0 }
    }

    /// The next byte that is no white space, without taking it.
    #[inline(always)]
    pub fn peek(&mut self) -> Result<u8, Stop> {
        loop {
            match self.text.get(self.at) {
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.at += 1,
                Some(&byte) => return Ok(byte),
                None => return Err(Stop::End),
            }
        }
    }

    /// Takes `mark` if it comes next.
    #[inline(always)]
    pub fn take(&mut self, mark: u8) -> Result<bool, Stop> {
        let is_next = self.peek()? == mark;
        self.at += usize::from(is_next);
        Ok(is_next)
    }

    #[inline(always)]
    pub fn expect(&mut self, mark: u8) -> Result<(), Stop> {
        if self.take(mark)? { Ok(()) } else { Err(Stop::Invalid) }
    }

    /// The next key of an object, with its colon.
    #[inline(always)]
    pub fn key(&mut self) -> Result<&'a [u8], Stop> {
        self.expect(b'"')?;
        let start = self.at;
        self.rest_of_string()?;
        let key = &self.text[start..self.at - 1];
        self.expect(b':').map(|()| key)
    }

    /// Calls `each` with every key of the next object. It must read the key's value.
    #[inline(always)]
    pub fn fields(&mut self, mut each: impl FnMut(&'a [u8], &mut Self) -> Result<(), Stop>) -> Result<(), Stop> {
        self.expect(b'{')?;
        self.items(b'}', |scanner| each(scanner.key()?, scanner))
    }

    #[inline(always)]
    fn items(&mut self, close: u8, mut each: impl FnMut(&mut Self) -> Result<(), Stop>) -> Result<(), Stop> {
        if self.take(close)? {
            return Ok(());
        }
        loop {
            each(self)?;
            if !self.take(b',')? {
                return self.expect(close);
            }
        }
    }

    #[inline(always)]
    pub fn value(&mut self) -> Result<Raw<'a>, Stop> {
        self.peek()?;
        let start = self.at;
        self.skip(0)?;
        Ok(Raw(&self.text[start..self.at]))
    }

    #[inline(always)]
    fn skip(&mut self, depth: u32) -> Result<(), Stop> {
        match self.peek()? {
            b'"' => {
                self.at += 1;
                self.rest_of_string()
            }
            b'{' | b'[' => self.skip_nested(depth + 1),
            _ => self.skip_word(),
        }
    }

    fn skip_nested(&mut self, depth: u32) -> Result<(), Stop> {
        if depth > MAX_DEPTH {
            Err(Stop::Invalid)
        } else if self.take(b'[')? {
            self.items(b']', |scanner| scanner.skip(depth))
        } else {
            self.fields(|_, scanner| scanner.skip(depth))
        }
    }

    /// A number, or a word such as `true`. The profiler also writes `inf` for the bandwidth of an instant copy.
    #[inline(always)]
    fn skip_word(&mut self) -> Result<(), Stop> {
        let is_part =
            |byte: &u8| matches!(byte, b'0'..=b'9' | b'.') || byte.is_ascii_alphabetic() || b"+-".contains(byte);
        let length = self.text[self.at..].iter().position(|byte| !is_part(byte)).ok_or(Stop::End)?;
        self.at += length;
        if length > 0 { Ok(()) } else { Err(Stop::Invalid) }
    }

    #[inline(always)]
    fn rest_of_string(&mut self) -> Result<(), Stop> {
        loop {
            self.at += next_quote_or_escape(self.text.get(self.at..).unwrap_or_default()).ok_or(Stop::End)? + 1;
            if self.text[self.at - 1] == b'"' {
                return Ok(());
            }
            self.at += 1;
        }
    }
}

/// Most strings are short, and for them a call of `memchr` takes longer than testing sixteen bytes as one number.
#[inline(always)]
fn next_quote_or_escape(text: &[u8]) -> Option<usize> {
    const ONES: u128 = u128::MAX / 0xff;
    if let Some(start) = text.first_chunk() {
        let first_zero = |bytes: u128| bytes.wrapping_sub(ONES) & !bytes & (ONES << 7);
        let [quote, escape] =
            [b'"', b'\\'].map(|mark| first_zero(u128::from_le_bytes(*start) ^ (ONES * u128::from(mark))));
        if quote | escape != 0 {
            return Some((quote | escape).trailing_zeros() as usize / 8);
        }
    }
    memchr::memchr2(b'"', b'\\', text)
}

impl<'a> Raw<'a> {
    pub fn is_absent(self) -> bool {
        matches!(self.0, b"" | b"null")
    }

    /// A word or a number, with or without quotes.
    pub fn bare(self) -> &'a [u8] {
        self.0.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")).unwrap_or(self.0)
    }

    /// `None` unless it is a string.
    pub fn text(self) -> Option<Cow<'a, str>> {
        let inside = self.0.strip_prefix(b"\"")?.strip_suffix(b"\"")?;
        if memchr::memchr(b'\\', inside).is_none() {
            return Some(str::from_utf8(inside).map_or_else(|_| String::from_utf8_lossy(inside), Cow::Borrowed));
        }
        self.parse::<String>().map(Cow::Owned)
    }

    pub fn parse<T: serde::de::DeserializeOwned>(self) -> Option<T> {
        let text = || String::from_utf8_lossy(self.0).replace(|letter| letter < ' ', " ");
        serde_json::from_slice(self.0).or_else(|_| serde_json::from_str(&text())).ok()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn values() -> impl Strategy<Value = serde_json::Value> {
        let text = r#"[a-z\\"{}\[\],:é\n]{0,40}"#;
        let leaf = prop_oneof![any::<i64>().prop_map(Into::into), Just(true.into()), text.prop_map(Into::into)];
        leaf.prop_recursive(3, 20, 4, move |inner| {
            let list = prop::collection::vec(inner.clone(), 0..4).prop_map(Into::into);
            prop_oneof![list, prop::collection::vec((text, inner), 0..4).prop_map(serde_json::Value::from_iter)]
        })
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn a_value_ends_where_serde_json_ends_it_and_no_start_of_it_is_whole(value in values(), is_pretty: bool) {
            let text = if is_pretty { format!("{value:#},") } else { format!("{value},") };
            let raw = Scanner::new(text.as_bytes()).value().unwrap();
            prop_assert_eq!(raw.0.len(), text.len() - 1);
            let read = raw.text();
            prop_assert_eq!(read.as_deref(), value.as_str());
            for cut in 0..text.len() - 1 {
                prop_assert_eq!(Scanner::new(&text.as_bytes()[..cut]).value(), Err(Stop::End));
            }
        }
    }

    #[test]
    fn a_string_can_have_raw_control_characters_but_no_raw_quote() {
        let text = |json: &'static [u8]| Scanner::new(json).value().map(|raw| raw.text().map(Cow::into_owned));
        assert_eq!(text(b"\"a\x02\nb\""), Ok(Some("a\x02\nb".into())));
        assert_eq!(text(b"\"a\x02\\\"b\""), Ok(Some("a \"b".into())));
        assert_eq!(text(br#"{"name": "a"b"}"#), Err(Stop::Invalid));
        assert_eq!(Scanner::new(&[b'['; 1000]).value(), Err(Stop::Invalid));
    }
}
