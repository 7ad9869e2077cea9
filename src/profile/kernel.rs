//! Shorter forms of kernel names.
use std::cell::OnceCell;
use std::fmt;

use regex::Regex;

/// The name without the `.kd` that some profilers add. Two runs have the same kernel if this is equal.
pub fn base_name(name: &str) -> &str {
    [" [clone .kd]", " (.kd)", ".kd"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name)
}

/// The function's name without return type, namespaces, template arguments and parameters.
pub fn short_name(name: &str) -> String {
    let name = base_name(name);
    // The demangler would also read a plain `f` as `float`.
    let demangled = name.starts_with("_Z").then(|| demangle(name)).flatten();
    let name = demangled.as_deref().unwrap_or(name).replace("(anonymous namespace)", "");

    let mut outside = String::new();
    let (mut round, mut angle, mut previous) = (0_u32, 0_u32, ' ');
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

/// The kernels that users' patterns choose from.
pub struct KernelNames<'a> {
    recorded: Vec<&'a str>,
    short: OnceCell<Vec<String>>,
}

impl<'a> KernelNames<'a> {
    pub fn new(recorded: impl IntoIterator<Item = &'a str>) -> Self {
        Self { recorded: recorded.into_iter().collect(), short: OnceCell::new() }
    }

    /// For each name, whether it matches as recorded. If none does, `matching_base` decides.
    pub fn matching(&self, pattern: &Regex) -> Vec<bool> {
        let found: Vec<bool> = self.recorded.iter().map(|name| pattern.is_match(name)).collect();
        if found.contains(&true) { found } else { self.matching_base(pattern) }
    }

    /// For each name, whether it matches with or without its `.kd`. If none does, the short names decide.
    pub fn matching_base(&self, pattern: &Regex) -> Vec<bool> {
        let matches = |name: &&str| pattern.is_match(name) || pattern.is_match(base_name(name));
        let found: Vec<bool> = self.recorded.iter().map(matches).collect();
        if found.contains(&true) {
            return found;
        }
        let short = self.short.get_or_init(|| self.recorded.iter().map(|name| short_name(name)).collect());
        short.iter().map(|name| pattern.is_match(name)).collect()
    }

    pub fn all(&self) -> &[&'a str] {
        &self.recorded
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_falls_back_only_if_it_matches_nothing() {
        let names = KernelNames::new(["void a::sum(int)", "max.kd", "void max(int)", "xmax"]);
        let matching = |pattern| names.matching(&Regex::new(pattern).unwrap());
        assert_eq!(matching("max$"), [false, false, false, true]);
        assert_eq!(matching("^max$"), [false, true, false, false]);
        assert_eq!(matching("^sum$"), [true, false, false, false]);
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
