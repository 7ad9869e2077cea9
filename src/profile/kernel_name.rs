//! Shorter forms of kernel names.

/// The name without the `.kd` that some profilers add. Two runs have the same kernel if this is equal.
pub fn base_name(name: &str) -> &str {
    [" [clone .kd]", " (.kd)", ".kd"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name)
}

/// The function's name without return type, namespaces, template arguments and parameters.
pub fn short_name(name: &str) -> String {
    let name = base_name(name);
    // The demangler would also read a plain `f` as `float`.
    let demangled = name.starts_with("_Z").then(|| cpp_demangle::Symbol::new(name).ok()?.demangle().ok()).flatten();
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

#[cfg(test)]
mod tests {
    use super::*;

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
