//! Steps through JSON text without converting it.
//!
//! `serde_json` cannot do this job. It refuses the raw control characters that the profiler leaves in names, and it is
//! too slow at skipping the nine tenths of a trace that do not matter.

use std::borrow::Cow;

/// Traces nest a few levels deep. The limit keeps a damaged one from exhausting the stack.
const MAX_DEPTH: u32 = 128;

/// Enough that few of the keys of a trace share one.
const LEADS: usize = 128;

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
    /// What led to the next key when the same key came last. Events repeat their keys and their layout.
    leads: [Lead; LEADS],
    /// The place in `leads` of the last key.
    last_key: usize,
}

/// The text from a value up to the next one, such as `,\n  "name": `. Comparing it is quicker than reading it again.
#[derive(Clone, Copy, Default)]
struct Lead {
    text: [u128; 2],
    mask: [u128; 2],
    length: u8,
    key: (u8, u8),
    place: u8,
}

/// The text of a value, as the file has it. Empty for one that is absent.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Raw<'a>(pub &'a [u8]);

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0, leads: [Lead::default(); LEADS], last_key: 0 }
    }

    /// The next byte that is no white space, without taking it.
    #[inline(always)]
    pub fn peek(&mut self) -> Result<u8, Stop> {
        loop {
            match self.text.get(self.at) {
                Some(&byte) if byte > b' ' => return Ok(byte),
                Some(b' ' | b'\r' | b'\t') => self.at += 1,
                Some(b'\n') => self.at += 1 + indentation(&self.text[self.at + 1..]),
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
        self.peek()?;
        let mut mark = b'{';
        loop {
            let start = self.at;
            let key = match self.known_key(mark) {
                Some(key) => key,
                None if mark == b',' && self.take(b'}')? => return Ok(()),
                None => {
                    self.expect(mark)?;
                    if mark == b'{' && self.take(b'}')? {
                        return Ok(());
                    }
                    self.new_key(start)?
                }
            };
            each(key, self)?;
            mark = b',';
        }
    }

    /// The next key, if the same text leads to it as the last time. That text must start with `mark`.
    #[inline(always)]
    fn known_key(&mut self, mark: u8) -> Option<&'a [u8]> {
        let lead = &self.leads[self.last_key % LEADS];
        let [first, second] = halves(&self.text[self.at..])?;
        if (first ^ lead.text[0]) & lead.mask[0] | (second ^ lead.text[1]) & lead.mask[1] != 0
            || lead.text[0] as u8 != mark
        {
            return None;
        }
        let key = &self.text[self.at..][lead.key.0.into()..lead.key.1.into()];
        self.at += usize::from(lead.length);
        self.last_key = lead.place.into();
        Some(key)
    }

    /// Reads the next key, and keeps the text that leads from `start` to its value.
    fn new_key(&mut self, start: usize) -> Result<&'a [u8], Stop> {
        self.peek()?;
        let key_start = self.at + 1 - start;
        let key = self.key()?;
        self.peek()?;
        let length = self.at - start;
        // With this factor, the usual keys of a trace all get different places.
        let place = key.iter().fold(0_u8, |hash, byte| (hash ^ byte).wrapping_mul(171)) >> 1;
        if let Some(text) = halves(&self.text[start..]).filter(|_| length <= 32) {
            let ones = |bytes: usize| u128::MAX.unbounded_shr(128 - 8 * bytes.min(16) as u32);
            let mask = [ones(length), ones(length.saturating_sub(16))];
            let key = (key_start as u8, (key_start + key.len()) as u8);
            self.leads[self.last_key % LEADS] = Lead { text, mask, length: length as u8, key, place };
        }
        self.last_key = place.into();
        Ok(key)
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
        let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b".+-".contains(byte);
        let digits = digits_at_start(&self.text[self.at..]);
        let length = digits + self.text[self.at + digits..].iter().position(|byte| !is_part(byte)).ok_or(Stop::End)?;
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

/// Most of a trace is short stretches, for which testing sixteen bytes as one number is quicker than a loop or `memchr`.
const ONES: u128 = u128::MAX / 0xff;

/// The first 32 bytes.
#[inline(always)]
fn halves(text: &[u8]) -> Option<[u128; 2]> {
    let (first, rest) = text.split_first_chunk()?;
    Some([u128::from_le_bytes(*first), u128::from_le_bytes(*rest.first_chunk()?)])
}

/// The number of spaces at the start, up to 16.
#[inline(always)]
fn indentation(text: &[u8]) -> usize {
    text.first_chunk()
        .map_or(0, |start| (u128::from_le_bytes(*start) ^ (ONES * u128::from(b' '))).trailing_zeros() as usize / 8)
}

/// The number of digits at the start, up to 16.
#[inline(always)]
fn digits_at_start(text: &[u8]) -> usize {
    let Some(start) = text.first_chunk() else { return 0 };
    // Digits become 0 to 9, and adding 0x76 sets the top bit of any greater byte.
    let values = u128::from_le_bytes(*start) ^ (ONES * u128::from(b'0'));
    ((values.wrapping_add(ONES * 0x76) | values) & (ONES << 7)).trailing_zeros() as usize / 8
}

#[inline(always)]
fn next_quote_or_escape(text: &[u8]) -> Option<usize> {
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

        /// The same keys come again and again, in other orders and with other white space.
        #[test]
        fn keys_that_repeat_are_read_as_they_stand(objects in prop::collection::vec(prop::collection::vec(("[ab]{1,2}", " {0,2}", "\n? {0,30}"), 0..4), 1..30)) {
            let pair = |(key, after, before): &(String, String, String)| format!("{before}\"{key}\":{after}1");
            let text: String = objects.iter().map(|keys| format!("{{{}}}", Vec::from_iter(keys.iter().map(pair)).join(","))).collect();
            let mut scanner = Scanner::new(text.as_bytes());
            for keys in &objects {
                let mut read = Vec::new();
                scanner.fields(|key, scanner| scanner.value().map(|value| read.push((key, value.0)))).unwrap();
                prop_assert_eq!(read, Vec::from_iter(keys.iter().map(|(key, ..)| (key.as_bytes(), &b"1"[..]))));
            }
        }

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
