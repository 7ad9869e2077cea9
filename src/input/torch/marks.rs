//! The ranges with which model servers mark an iteration, and the kind of step that each stands for.

use std::sync::LazyLock;

use regex::Regex;

/// `execute_context_2(6144)_generation_3(3)` has requests and new tokens. A longer form has lengths of context too.
static VLLM: LazyLock<Regex> = LazyLock::new(|| {
    let batch = r"([0-9]+)\((?:sq)?([0-9]+)[a-z0-9]*\)";
    Regex::new(&format!("^execute_(?:[0-9]+_)?context_{batch}_generation_{batch}")).expect("it is valid")
});

/// The phase with its numbers of requests and new tokens, as in `prefill bs=8 toks=8192`. The length of the context is
/// no part of it, since that grows with every step. Baselines store this text.
///
/// `None` for another range, and for an iteration without requests, in which a server only waits.
pub fn step_kind(name: &str) -> Option<String> {
    if let Some(inside) = name.strip_prefix("step[").and_then(|rest| rest.strip_suffix(']')) {
        // SGLang writes `step[EXTEND bs=8 toks=8192]`, and on request further numbers.
        let number = |key| inside.split(' ').find_map(|word| word.strip_prefix(key));
        let tokens = number("toks=").or_else(|| number("c_sq=")).or_else(|| number("g_sq="));
        return phase(&inside.split(' ').next()?.to_lowercase(), number("bs=")?, tokens);
    }
    let rest = name.strip_prefix("execute_")?;
    if let Some(size) = rest.strip_prefix("diffusion_") {
        return Some(format!("diffusion {size}"));
    }
    let (_, [prefills, prefill_tokens, decodes, decode_tokens]) = VLLM.captures(name)?.extract();
    match [phase("prefill", prefills, Some(prefill_tokens)), phase("decode", decodes, Some(decode_tokens))] {
        [Some(prefill), Some(decode)] => Some(format!("{prefill} + {decode}")),
        [prefill, decode] => prefill.or(decode),
    }
}

fn phase(name: &str, requests: &str, tokens: Option<&str>) -> Option<String> {
    let tokens =
        tokens.filter(|tokens| *tokens != requests).map(|tokens| format!(" toks={tokens}")).unwrap_or_default();
    (requests != "0").then(|| format!("{name} bs={requests}{tokens}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_has_requests_and_new_tokens_and_not_the_context() {
        for (mark, kind) in [
            ("execute_context_2(6144)_generation_3(3)", Some("prefill bs=2 toks=6144 + decode bs=3")),
            ("execute_context_0(0)_generation_32(32)", Some("decode bs=32")),
            ("execute_32_context_0(sq0sk0sqsq0sqsk0)_generation_32(sq32sk55086sqsq32sqsk55086)", Some("decode bs=32")),
            ("execute_context_0(0)_generation_8(32)", Some("decode bs=8 toks=32")),
            ("execute_context_0(0)_generation_0(0)", None),
            ("execute_diffusion_1_1024x1024", Some("diffusion 1_1024x1024")),
            ("execute_model", None),
            ("step[DECODE bs=32]", Some("decode bs=32")),
            ("step[DECODE bs=32 g_sq=32 g_sqsq=32 g_sqsk=900 g_sk=900]", Some("decode bs=32")),
            ("step[EXTEND bs=8 toks=8192 c_sq=8192 c_sk=9000]", Some("extend bs=8 toks=8192")),
            ("step[IDLE bs=0]", None),
            ("step[3]", None),
        ] {
            assert_eq!(step_kind(mark).as_deref(), kind, "{mark}");
        }
    }
}
