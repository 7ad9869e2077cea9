//! Which kernel a name stands for, its short name, and the patterns that match it.
use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{Arc, LazyLock, OnceLock};

use foldhash::fast::FixedState;
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::util::digest::fingerprint;

/// The kernels of RCCL and NCCL, and those that model servers bring. Their time is mostly waiting for other ranks.
pub const COLLECTIVES: &str = r"(^|[^a-zA-Z])(?i:nccl|rccl|msccl)|cross_device_reduce|(quickreduce|deep_ep)[:0-9]";
/// ROCm's own copies and fills, which no user can change.
pub const RUNTIME_PREFIX: &str = "__amd_rocclr_";
/// What comes before the fingerprint of a kernel whose name a baseline lacks, and before that of such a collective.
const UNNAMED_PREFIXES: [&str; 2] = ["#", "nccl#"];
const OPENMP_PREFIX: &str = "__omp_offloading_";

/// A kernel under one of its recorded names. Two are equal if they are the same kernel, in one run or in two.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Kernel(Arc<Names>);

#[derive(Debug)]
struct Names {
    recorded: String,
    /// `None` if it is the recorded name.
    identity: Option<String>,
    /// Of the identity. Names are long, and the gate looks each up many times.
    hash: u64,
    /// Demangling is slow, and a dump of counters never needs it.
    short: OnceLock<String>,
    is_collective: OnceLock<bool>,
}

impl Kernel {
    pub fn new(recorded: &str) -> Self {
        let identity = Some(identity(recorded)).filter(|identity| identity != recorded).map(Cow::into_owned);
        Self(Arc::new(Names {
            recorded: recorded.to_owned(),
            hash: FixedState::default().hash_one(identity.as_deref().unwrap_or(recorded)),
            identity,
            short: OnceLock::new(),
            is_collective: OnceLock::new(),
        }))
    }

    /// As the profiler recorded it.
    pub fn name(&self) -> &str {
        &self.0.recorded
    }

    /// The name without the parts that change between profilers and builds.
    pub fn identity(&self) -> &str {
        self.0.identity.as_deref().unwrap_or(self.name())
    }

    pub fn short_name(&self) -> &str {
        self.0.short.get_or_init(|| short_name(self.name()))
    }

    pub fn fingerprint(&self) -> u64 {
        self.stored_fingerprint().unwrap_or_else(|| fingerprint(self.identity()))
    }

    /// A kernel of which a baseline has only the fingerprint.
    pub fn unnamed(fingerprint: u64, is_collective: bool) -> Self {
        Self::new(&format!("{}{fingerprint:012x}", UNNAMED_PREFIXES[usize::from(is_collective)]))
    }

    fn stored_fingerprint(&self) -> Option<u64> {
        let digits = UNNAMED_PREFIXES.iter().find_map(|prefix| self.name().strip_prefix(prefix))?;
        u64::from_str_radix(digits, 16).ok().filter(|_| digits.len() == 12)
    }

    pub fn is_unnamed(&self) -> bool {
        self.stored_fingerprint().is_some()
    }

    pub fn is_collective(&self) -> bool {
        *self.0.is_collective.get_or_init(|| collectives().is_match(self.name()))
    }

    /// ROCm does some copies with a kernel.
    pub fn is_copy(&self) -> bool {
        let name = self.name();
        name.strip_prefix(RUNTIME_PREFIX).is_some_and(|rest| rest.starts_with("copy")) || name.starts_with("Memcpy ")
    }

    pub fn is_of_runtime(&self) -> bool {
        self.name().starts_with(RUNTIME_PREFIX)
    }

    /// Whether torch.compile wrote it, as in `triton_poi_fused_add_7`.
    pub fn is_generated(&self) -> bool {
        let rest = self.name().strip_prefix("triton_").and_then(|rest| rest.get(3..));
        rest.is_some_and(|rest| rest.starts_with("_fused"))
    }

    /// torch.compile numbers its kernels anew in each build. Any other kernel stays as it is.
    pub fn without_number(&self) -> Self {
        match self.identity().rsplit_once('_').filter(|_| self.is_generated()) {
            Some((stem, number)) if number.parse::<u32>().is_ok() => Self::new(stem),
            _ => self.clone(),
        }
    }

    /// Every pattern that a user writes for kernels is matched here.
    pub fn matches(&self, pattern: &Regex) -> bool {
        pattern.is_match(self.name())
            || self.0.identity.is_some()
                && [without_kd(self.name()), self.identity()].iter().any(|name| pattern.is_match(name))
            || pattern.is_match(self.short_name())
    }
}

pub fn collectives() -> &'static Regex {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new(COLLECTIVES).expect("the pattern is valid"));
    &PATTERN
}

impl From<String> for Kernel {
    fn from(recorded: String) -> Self {
        Self::new(&recorded)
    }
}

impl From<Kernel> for String {
    fn from(kernel: Kernel) -> Self {
        kernel.name().to_owned()
    }
}

impl PartialEq for Kernel {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.identity() == other.identity()
    }
}

impl Eq for Kernel {}

impl Hash for Kernel {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash.hash(state);
    }
}

impl Ord for Kernel {
    fn cmp(&self, other: &Self) -> Ordering {
        self.identity().cmp(other.identity())
    }
}

impl PartialOrd for Kernel {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Some profilers add the suffix of the kernel descriptor's symbol.
pub fn without_kd(name: &str) -> &str {
    [" [clone .kd]", " (.kd)", ".kd"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name)
}

/// Clang names an OpenMP kernel after the device and the inode of its source file, which each checkout changes.
fn identity(name: &str) -> Cow<'_, str> {
    fn after_id(text: &str) -> Option<&str> {
        let (id, rest) = text.split_once('_')?;
        (!id.is_empty() && id.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(rest)
    }
    let name = without_kd(name);
    match name.strip_prefix(OPENMP_PREFIX).and_then(after_id).and_then(after_id) {
        Some(function) => format!("{OPENMP_PREFIX}{function}").into(),
        None => name.into(),
    }
}

/// The identity, demangled.
pub fn readable_name(name: &str) -> String {
    let name = identity(name);
    // The demangler would also read a plain `f` as `float`.
    name.starts_with("_Z").then(|| demangle(&name)).flatten().unwrap_or_else(|| name.into_owned())
}

/// The function's name without return type, namespaces, template arguments and parameters.
pub fn short_name(name: &str) -> String {
    let name = readable_name(name).replace("(anonymous namespace)", "");

    let mut outside = String::new();
    let mut round = 0_u32;
    let mut angle = 0_u32;
    let mut previous = ' ';
    for character in name.chars() {
        match character {
            '(' | '[' | '{' => {
                if round == 0 && angle == 0 && character == '(' {
                    outside.push('(');
                }
                round += 1;
            }
            ')' | ']' | '}' => round = round.saturating_sub(1),
            // Within parentheses these can be operators, which do not pair up.
            '<' if round == 0 => angle += 1,
            '>' if round == 0 && previous != '-' => angle = angle.saturating_sub(1),
            _ if round == 0 && angle == 0 => outside.push(character),
            _ => {}
        }
        previous = character;
    }
    let before_parameters = outside.rsplit_once('(').map_or(outside.as_str(), |(before, _)| before);
    let last_word = before_parameters.split([' ', ':', '*', '&', '(']).rfind(|word| !word.is_empty());
    last_word.map_or_else(|| name.clone(), str::to_owned)
}

/// Back-references can double a name at each step. One that grows past this many times its length stays mangled.
const MAX_GROWTH: usize = 200;

fn demangle(name: &str) -> Option<String> {
    struct Bounded(String, usize);
    impl fmt::Write for Bounded {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.0.push_str(text);
            if self.0.len() > self.1 { Err(fmt::Error) } else { Ok(()) }
        }
    }
    let mut text = Bounded(String::new(), MAX_GROWTH * name.len());
    cpp_demangle::Symbol::new(name).ok()?.structured_demangle(&mut text, &Default::default()).ok()?;
    Some(text.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_the_name_or_the_short_name() {
        let kernels = ["void a::sum(int)", "max.kd", "void max(int)", "xmax"].map(Kernel::new);
        let matching = |pattern| kernels.each_ref().map(|kernel| kernel.matches(&Regex::new(pattern).unwrap()));
        assert_eq!(matching("max$"), [false, true, true, true]);
        assert_eq!(matching("^max$"), [false, true, true, false]);
        assert_eq!(matching("^sum$"), [true, false, false, false]);
        assert_eq!(matching(r"\(int\)$|kd$"), [true, true, true, false]);
    }

    #[test]
    fn only_the_suffix_and_the_ids_of_openmp_do_not_count() {
        let is_same = |left, right| Kernel::new(left) == Kernel::new(right);
        assert!(is_same("f(int) [clone .kd]", "f(int)"));
        assert!(is_same("__omp_offloading_fd00_1c0438c_solve_l88.kd", "__omp_offloading_38_2b77e01_solve_l88"));
        assert!(!is_same("__omp_offloading_38_1c_add_l88", "__omp_offloading_38_1c_fade_l88"));
        assert!(!is_same("__omp_offloading_38_1c_solve_l88", "__omp_offloading_38_1c_solve_l90"));
        assert!(!is_same("f<int>(int)", "f<float>(int)"));
    }

    #[test]
    fn short_names() {
        for (name, short) in [
            ("scale(float*, int) [clone .kd]", "scale"),
            ("copy_buffer.kd", "copy_buffer"),
            ("ns::attention_fwd", "attention_fwd"),
            ("void a::(anonymous namespace)::map<4, b::f(int)::{lambda()#1}>(int, b::g<char*>) (.kd)", "map"),
            ("std::enable_if<(3>2), void>::type lib::fold<(lib::mode)0>(int)", "fold"),
            ("decltype(auto) lib::apply<int>(int) const", "apply"),
            ("_ZN3lib6reduceIfEEvPT_i.kd", "reduce"),
            ("_Zbroken", "_Zbroken"),
            ("f", "f"),
            ("<unnamed>", "<unnamed>"),
        ] {
            assert_eq!(short_name(name), short, "{name}");
        }
    }
}
