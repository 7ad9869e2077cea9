//! The frame of every page: one file that fetches nothing and needs no script.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::compare::pairing::Sides;
use crate::render::document::{Fact, LongNames};
use crate::render::heading::Heading;
use crate::util::escape::shorten;
use crate::util::wording::count;

/// What the details and the names may take, so that a page stays under 2 MB.
const DETAIL_BYTES: usize = 1_000_000;
const NAME_BYTES: usize = 400_000;
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";
const MAX_NAME_CHARS: usize = 6000;
const MAX_TEXT_CHARS: usize = 1000;

/// A number stays on a line with its unit.
pub fn text(text: &str) -> String {
    let mut bound = String::new();
    for word in shorten(text, MAX_TEXT_CHARS).split(' ') {
        let is_unit = ["s", "ms", "µs", "ns", "MHz"].contains(&word.trim_end_matches([',', ';', '.']));
        if !bound.is_empty() {
            bound.push(if is_unit { '\u{a0}' } else { ' ' });
        }
        bound += if word == "->" { "→" } else { word };
    }
    bound
}

/// What a message quotes between backticks is set as code.
pub fn sentence(words: &str) -> Markup {
    let words = text(words);
    let is_balanced = words.matches('`').count().is_multiple_of(2);
    html! {
        @for (position, part) in words.split(|letter| letter == '`' && is_balanced).enumerate() {
            @if position % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

/// A change may break at its arrow, and nowhere else.
pub fn cell(fact: &Fact) -> Markup {
    html! {
        @match fact {
            Fact::Words(words) => td { (text(words)) },
            Fact::Number(number) => td.number { @if !number.is_empty() { span { (text(number)) } } },
            Fact::Change(Sides { old, new }) => td.number { span { (text(old)) } " " span { "→ " (text(new)) } },
        }
    }
}

pub fn name(name: &str) -> Markup {
    html! { code { (shorten(name, MAX_TEXT_CHARS)) } }
}

/// The first parts, as far as a page has room.
pub fn while_room(parts: impl ExactSizeIterator<Item = Markup>, noun: &str) -> Markup {
    within(DETAIL_BYTES, parts, noun)
}

fn within(mut room: usize, parts: impl ExactSizeIterator<Item = Markup>, noun: &str) -> Markup {
    let all = parts.len();
    let kept: Vec<Markup> =
        parts.take_while(|part| room.checked_sub(part.0.len()).inspect(|left| room = *left).is_some()).collect();
    html! {
        @for part in &kept { (part) }
        @if kept.len() < all { p.note { (count(all - kept.len(), noun)) " left out for size; --json has all." } }
    }
}

pub struct Page<'a> {
    pub command: &'a str,
    pub heading: &'a Heading,
    /// The word that colours the top of the page.
    pub verdict: Option<&'a str>,
    pub sentence: &'a str,
    /// What else the top of the page says.
    pub preamble: Markup,
    pub names: &'a LongNames<'a>,
}

impl Page<'_> {
    /// The warnings stand between `first` and `rest`.
    pub fn render(&self, first: Markup, rest: Markup) -> String {
        let names = self
            .names
            .0
            .iter()
            .map(|(label, whole)| html! { dt { (name(label)) } dd { code { (shorten(whole, MAX_NAME_CHARS)) } } });
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    link rel="icon" href="data:,";
                    title {
                        @if let Some(verdict) = self.verdict { (verdict) " " }
                        (self.heading.short_title()) " · pmcdump " (self.command)
                    }
                    style { (PreEscaped(include_str!("style.css"))) }
                }
                body {
                    header class=[self.verdict.map(str::to_lowercase)] {
                        h1 { @if let Some(verdict) = self.verdict { b.badge { (verdict) } " " } (sentence(self.sentence)) }
                        p { "pmcdump " (self.command) ": " (text(&self.heading.about())) }
                        (self.preamble)
                    }
                    (first)
                    @for warning in self.heading.warning_lines() { p.note.warning { (sentence(&warning)) } }
                    (rest)
                    @if !self.names.0.is_empty() {
                        details { summary { "Whole kernel names" } dl { (within(NAME_BYTES, names, "name")) } }
                    }
                }
            }
        };
        page.into_string() + "\n"
    }
}
