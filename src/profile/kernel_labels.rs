//! What every report calls a kernel. Real names run to kilobytes, and many share a short name.
//!
//! A label is the short name with the words that tell the kernel from its namesakes, as in `fill<Functor<float>>`.

use std::collections::BTreeSet;

use crate::profile::kernel::{Kernel, readable_name};
use crate::util::collections::{HashMap, IndexSet, group_by};
use crate::util::escape::shorten;

const MAX_LABEL_CHARS: usize = 72;
const MAX_WORDS: usize = 8;
/// Of a longer short name, such as a GEMM library's, the start is kept and the rest counts as arguments.
const MAX_HEAD_CHARS: usize = 48;
const CUT_HEAD_CHARS: usize = 20;
/// They say little about a kernel, so like numbers they are used only if nothing else differs.
const WEAK_WORDS: [&str; 8] = ["true", "false", "const", "void", "operator", "lambda", "anonymous", "namespace"];

#[derive(Default, Clone)]
pub struct KernelLabels(HashMap<Kernel, String>);

impl KernelLabels {
    /// Pass all kernels of the workloads, shown or not, so that every report gives a kernel the same label.
    pub fn new<'a>(kernels: impl IntoIterator<Item = &'a Kernel>) -> Self {
        let kernels: IndexSet<&Kernel> = kernels.into_iter().collect();
        let mut labels = HashMap::default();
        for (head, namesakes) in group_by(kernels, |kernel| head(kernel)) {
            if let [only] = namesakes[..] {
                labels.insert(only.clone(), plain_label(only));
                continue;
            }
            let mut names: Vec<Name> = namesakes.iter().map(|kernel| Name::of(kernel)).collect();
            let mut tied = vec![(0..namesakes.len()).collect()];
            for counts in [Word::is_telling, |word: &Word| !word.is_weak, |_: &Word| true] {
                tied = tied.into_iter().flat_map(|group| choose_words(&mut names, group, counts)).collect();
            }
            let texts = names.into_iter().map(|name| name.label(&head));
            for (text, alike) in group_by(namesakes.into_iter().zip(texts), |(_, text)| text.clone()) {
                let is_unique = alike.len() == 1;
                for (kernel, _) in alike {
                    labels
                        .insert(kernel.clone(), if is_unique { text.clone() } else { with_fingerprint(&text, kernel) });
                }
            }
        }
        Self(labels)
    }

    pub fn of(&self, kernel: &Kernel) -> String {
        self.0.get(kernel).cloned().unwrap_or_else(|| plain_label(kernel))
    }
}

/// A label that does not depend on the other kernels, and so stays the same between builds.
pub fn lasting_label(kernel: &Kernel) -> String {
    let plain = plain_label(kernel);
    if plain == kernel.identity() {
        return plain;
    }
    let mut name = Name::of(kernel);
    name.chosen.extend(name.words.iter().position(|word| word.parent.is_some() && word.is_telling()));
    with_fingerprint(&name.label(&plain), kernel)
}

fn with_fingerprint(label: &str, kernel: &Kernel) -> String {
    format!("{} ~{:08x}", shorten(label, MAX_LABEL_CHARS - 10), kernel.fingerprint() >> 16)
}

fn plain_label(kernel: &Kernel) -> String {
    shorten(kernel.short_name(), MAX_HEAD_CHARS)
}

fn head(kernel: &Kernel) -> String {
    let short = kernel.short_name();
    shorten(short, if short.len() > MAX_HEAD_CHARS { CUT_HEAD_CHARS + 3 } else { usize::MAX })
}

struct Word {
    text: String,
    /// The template whose argument it is part of.
    parent: Option<usize>,
    is_weak: bool,
    /// Whether it comes before the short name, as a namespace does.
    is_prefix: bool,
}

impl Word {
    /// Whether it looks like a name that a programmer chose, unlike `float`.
    fn is_telling(&self) -> bool {
        !self.is_weak && self.text.len() > 8
    }
}

struct Name {
    words: Vec<Word>,
    chosen: BTreeSet<usize>,
    brackets: [char; 2],
}

impl Name {
    fn of(kernel: &Kernel) -> Self {
        let name = readable_name(kernel.name());
        let short = kernel.short_name();
        let is_in_word = |letter: char| letter.is_alphanumeric() || "_*-".contains(letter);
        let mut words = Vec::<Word>::new();
        let mut templates = Vec::new();
        let mut is_prefix = name.contains(short);
        let mut rest = name.as_str();
        while let Some(first) = rest.chars().next() {
            let (text, after) = rest.split_at(rest.find(|letter| !is_in_word(letter)).unwrap_or(rest.len()));
            match first {
                '<' => templates.push(words.len().saturating_sub(1)),
                '>' => _ = templates.pop(),
                _ if text.is_empty() => {}
                _ if is_prefix && text == short => {
                    is_prefix = false;
                    let part = |part: &str| Word { text: part.into(), parent: None, is_weak: false, is_prefix };
                    words.extend(text.split(|letter| letter == '_' && short.len() > MAX_HEAD_CHARS).map(part));
                }
                _ => {
                    let is_number = !first.is_alphabetic() && first != '_';
                    let is_weak = is_prefix || is_number || after.starts_with("::") || WEAK_WORDS.contains(&text);
                    words.push(Word { text: text.into(), parent: templates.last().copied(), is_weak, is_prefix });
                }
            }
            rest = if text.is_empty() { &rest[first.len_utf8()..] } else { after };
        }
        let is_overload = name.contains('(') && !name.contains('<');
        Self { words, chosen: BTreeSet::new(), brackets: if is_overload { ['(', ')'] } else { ['<', '>'] } }
    }

    fn label(mut self, head: &str) -> String {
        // The last word reads better with one of its own arguments: `Functor<float>`.
        if let Some(&last) = self.chosen.iter().rfind(|&&at| !self.words[at].is_weak) {
            let arguments = || {
                (last + 1..self.words.len())
                    .filter(|&at| self.words[at].parent == Some(last) && !self.words[at].is_weak)
            };
            let argument = arguments().find(|&at| self.words[at].is_telling()).or_else(|| arguments().next());
            self.chosen.extend(argument);
        }
        // The first words are those that it shares with the most namesakes.
        let mut chosen: Vec<usize> = self.chosen.iter().rev().take(MAX_WORDS).rev().copied().collect();
        while chosen.len() > 1 && self.written(head, &chosen).len() > MAX_LABEL_CHARS {
            chosen.remove(0);
        }
        shorten(&self.written(head, &chosen), MAX_LABEL_CHARS)
    }

    fn written(&self, head: &str, chosen: &[usize]) -> String {
        let (prefix, inner): (Vec<usize>, Vec<usize>) = chosen.iter().partition(|&&at| self.words[at].is_prefix);
        let mut text: String = prefix.iter().map(|&at| format!("{}::", self.words[at].text)).collect();
        text += head;
        // The words that the next one may be an argument of, outermost first.
        let mut open = Vec::<usize>::new();
        for at in inner {
            let templates =
                || std::iter::successors(self.words[at].parent, |&of| self.words[of].parent.filter(|&up| up < of));
            let depth = open.iter().take_while(|&&outer| templates().any(|template| template == outer)).count();
            match open.len() - depth {
                0 => text.push(if open.is_empty() { self.brackets[0] } else { '<' }),
                closed => text += &format!("{}, ", ">".repeat(closed - 1)),
            }
            text += &self.words[at].text;
            open.truncate(depth);
            open.push(at);
        }
        if !open.is_empty() {
            text += &format!("{}{}", ">".repeat(open.len() - 1), self.brackets[1]);
        }
        text
    }
}

/// Reads the names side by side, and chooses the words at which they part. Gives the groups that never do.
fn choose_words(names: &mut [Name], members: Vec<usize>, counts: fn(&Word) -> bool) -> Vec<Vec<usize>> {
    let mut tied = Vec::new();
    // Each name with the position from which it is still unread.
    let mut groups: Vec<Vec<(usize, usize)>> = vec![members.into_iter().map(|name| (name, 0)).collect()];
    while let Some(group) = groups.pop() {
        let next = |(name, from): (usize, usize)| {
            (name, (from..names[name].words.len()).find(|&at| counts(&names[name].words[at])))
        };
        let by_word = group_by(group.into_iter().map(next), |&(name, at)| Some(names[name].words[at?].text.as_str()));
        let parts: Vec<_> = by_word.into_values().collect();
        let is_fork = parts.len() > 1;
        for part in parts {
            if is_fork {
                part.iter().for_each(|&(name, at)| names[name].chosen.extend(at));
            }
            match part[..] {
                [_] => {}
                [(_, None), ..] => tied.push(part.iter().map(|(name, _)| *name).collect()),
                _ => groups.push(part.iter().filter_map(|&(name, at)| Some((name, at? + 1))).collect()),
            }
        }
    }
    tied
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels<const N: usize>(names: [&str; N]) -> [String; N] {
        let kernels = names.map(Kernel::new);
        let labels = KernelLabels::new(&kernels);
        kernels.map(|kernel| labels.of(&kernel))
    }

    #[test]
    fn a_label_has_the_words_that_tell_namesakes_apart() {
        let names = [
            "void at::map<4, at::FillFunctor<float>, std::array<char*, 1ul> >(int, at::FillFunctor<float>)",
            "void at::map<4, at::FillFunctor<long>, std::array<char*, 1ul> >(int, at::FillFunctor<long>)",
            "void at::map<8, at::FillFunctor<long>, std::array<char*, 1ul> >(int, at::FillFunctor<long>)",
            "void at::map<4, at::Binary<float, float, at::inner::MulFunctor<float> > >(int)",
            "void at::other<4>(int)",
        ];
        let expected = [
            "map<FillFunctor<float>>",
            "map<4, FillFunctor<long>>",
            "map<8, FillFunctor<long>>",
            "map<MulFunctor<float>>",
            "other",
        ];
        assert_eq!(labels(names), expected);
        assert_eq!(labels(["f(int)", "f(int*)", "a::g", "b::g"]), ["f(int)", "f(int*)", "a::g", "b::g"]);
        assert_eq!(
            labels(["_ZN3lib6reduceIfEEvPT_i.kd", "_ZN3lib6reduceIdEEvPT_i"]),
            ["reduce<float>", "reduce<double>"]
        );
    }

    #[test]
    fn a_long_name_keeps_its_start_and_the_parts_that_differ() {
        let [a, b] =
            ["128x64", "256x16"].map(|tile| format!("Cijk_Ailk_Bljk_SB_Bias_MT{tile}_MI16x16x1_SN_LDSB0_AFC1_GRVW4"));
        assert_eq!(labels([&a, &b]), ["Cijk_Ailk_Bljk_SB_Bi...<MT128x64>", "Cijk_Ailk_Bljk_SB_Bi...<MT256x16>"]);
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded(300))]

        #[test]
        fn different_kernels_have_different_labels(tails in proptest::collection::vec("[ab1<>(), :é&]{0,9}", 1..12)) {
            let kernels: IndexSet<Kernel> = tails.iter().map(|tail| Kernel::new(&format!("k<{tail}"))).collect();
            let labels = KernelLabels::new(&kernels);
            let distinct: IndexSet<String> = kernels.iter().map(|kernel| labels.of(kernel)).collect();
            proptest::prop_assert_eq!(distinct.len(), kernels.len());
        }
    }
}
