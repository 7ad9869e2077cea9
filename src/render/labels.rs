//! What reports call kernels. Real names run to kilobytes, and many share a short name.

use crate::profile::kernel::{Kernel, short_name};
use crate::render::grid;
use crate::util::collections::{IndexMap, IndexSet, group_by};
use crate::util::escape::shorten;

/// A longer short name would crowd the numbers out of a table.
const MAX_LABEL_CHARS: usize = 30;

pub struct Labels<'a>(IndexMap<&'a Kernel, Label<'a>>);

pub struct Label<'a> {
    pub short: String,
    /// Where kernels share a short name: its number, and its name from where it starts to differ.
    pub variant: Option<(usize, &'a str)>,
}

impl Label<'_> {
    pub fn text(&self) -> String {
        self.variant.map_or_else(|| self.short.clone(), |(number, _)| format!("{} #{number}", self.short))
    }
}

impl<'a> Labels<'a> {
    pub fn new(kernels: impl IntoIterator<Item = &'a Kernel>) -> Self {
        Self::among(kernels, [])
    }

    /// A kernel gets a number also if one of `others`, which are not shown, has its short name.
    pub fn among(kernels: impl IntoIterator<Item = &'a Kernel>, others: impl IntoIterator<Item = &'a Kernel>) -> Self {
        let kernels: IndexSet<&Kernel> = kernels.into_iter().collect();
        let all: IndexSet<&Kernel> = kernels.iter().copied().chain(others).collect();
        let (mut labels, mut numbered) = (IndexMap::default(), 0);
        for (short, alike) in group_by(all, |kernel| shorten(kernel.short_name(), MAX_LABEL_CHARS)) {
            let mut sorted = alike.clone();
            sorted.sort_unstable();
            for &kernel in alike.iter().filter(|kernel| kernels.contains(*kernel)) {
                // The name that is most like it is a neighbour in sorted order.
                let at = sorted.partition_point(|other| *other < kernel);
                let neighbours = [at.wrapping_sub(1), at + 1].into_iter().filter_map(|at| sorted.get(at));
                let variant =
                    neighbours.map(|other| common_words(kernel.identity(), other.identity())).max().map(|common| {
                        numbered += 1;
                        (numbered, &kernel.identity()[common..])
                    });
                labels.insert(kernel, Label { short: short.clone(), variant });
            }
        }
        Self(labels)
    }

    /// `kernel` must be one that the labels were made for.
    pub fn of(&self, kernel: &Kernel) -> String {
        self.0[kernel].text()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'a str, &Label<'a>)> {
        self.0.iter().map(|(kernel, label)| (kernel.name(), label))
    }

    /// For a terminal: what the numbers of kernels stand for. Empty if none has one.
    pub fn legend(&self) -> String {
        let line = |(number, rest)| format!("{}\n", shorten(&format!("#{number}: ...{rest}"), grid::WIDTH));
        let lines: String = self.0.values().filter_map(|label| label.variant).map(line).collect();
        if lines.is_empty() { lines } else { format!("\nKernels that share a short name:\n{lines}") }
    }
}

/// How many bytes two names share at their start, back to the start of a word.
fn common_words(left: &str, right: &str) -> usize {
    let shared = left.bytes().zip(right.bytes()).take_while(|(a, b)| a == b).count();
    left.as_bytes()[..shared].iter().rposition(|byte| b" <(_".contains(byte)).map_or(0, |at| at + 1)
}

/// What tells `name` from `other`: its short name, all of it, or else its text from where they differ.
pub fn difference(name: &str, other: &str) -> String {
    const MOST_CHARS: usize = 80;
    let text = match short_name(name) {
        short if short != short_name(other) => short,
        _ if name.len() <= MOST_CHARS => name.to_owned(),
        _ => format!("...{}", &name[common_words(name, other)..]),
    };
    shorten(&text, MOST_CHARS)
}
