//! The layering that docs/architecture.md describes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use regex::Regex;
use walkdir::WalkDir;

use crate::sandbox::PROJECT;

/// Lowest first.
const LAYERS: [&str; 19] = [
    "util",
    "gpu",
    "profile",
    "input",
    "formula",
    "config",
    "eval",
    "analysis",
    "inspect",
    "compare",
    "diagnose",
    "gate",
    "diff",
    "plan",
    "config_diff",
    "outfile",
    "render",
    "cli",
    "main",
];

/// The code of each module by its path, such as `util::csv::row`, without comments and tests.
fn modules() -> BTreeMap<String, String> {
    let root = format!("{PROJECT}/src/");
    let mut modules = BTreeMap::new();
    for file in WalkDir::new(&root).into_iter().map(Result::unwrap) {
        let Some(path) = file.path().to_str().unwrap().strip_prefix(&root).unwrap().strip_suffix(".rs") else {
            continue;
        };
        if path == "lib" || path == "testing" || path.ends_with("/tests") || path.contains("/tests/") {
            continue;
        }
        let text = fs::read_to_string(file.path()).unwrap();
        let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
        let code: Vec<&str> = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
        modules.insert(path.trim_end_matches("/mod").replace('/', "::"), code.join("\n"));
    }
    modules
}

/// `a::{b, c::{d, e}}` as `a::b`, `a::c::d` and `a::c::e`.
fn expand(tree: &str) -> Vec<String> {
    let Some((prefix, rest)) = tree.split_once('{') else {
        return vec![tree.split_whitespace().next().unwrap_or_default().to_owned()];
    };
    let mut depth = 0;
    let items = rest.trim_end().strip_suffix('}').unwrap().split(|character| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        character == ',' && depth == 0
    });
    let items = items.filter(|item| !item.trim().is_empty());
    items.flat_map(expand).map(|path| format!("{}{path}", prefix.trim())).collect()
}

/// The other modules that `code` names, in a `use` or anywhere else.
fn imports(module: &str, code: &str, known: &BTreeMap<String, String>) -> BTreeSet<String> {
    let uses = Regex::new(r"(?m)^ *(?:pub )?use ([^;]+);").unwrap();
    let mut paths: Vec<String> = uses.captures_iter(code).flat_map(|found| expand(&found[1])).collect();
    let rest = uses.replace_all(code, "");
    paths.extend(Regex::new(r"\w+(::\w+)+").unwrap().find_iter(&rest).map(|found| found.as_str().to_owned()));
    let resolve = |path: &String| {
        let mut parts: Vec<&str> = module.split("::").collect();
        for part in path.split("::") {
            match part {
                "crate" | "pmcdump" => parts.clear(),
                "super" => _ = parts.pop(),
                "self" => {}
                name => parts.push(name),
            }
        }
        (1..=parts.len()).rev().map(|length| parts[..length].join("::")).find(|name| known.contains_key(name))
    };
    paths.iter().filter_map(resolve).filter(|name| name != module).collect()
}

#[test]
fn every_way_to_write_an_import_is_seen() {
    let known = modules();
    for code in [
        "use crate::gate;",
        "use crate::{gate as other};",
        "use crate::{util::{error}, gate::{self}};",
        "use super::super::gate;",
        "fn f() { crate::gate::anything() }",
    ] {
        assert!(imports("util::error", code, &known).contains("gate"), "{code}");
    }
}

#[test]
fn a_layer_uses_only_those_below_it_and_never_the_console() {
    let modules = modules();
    let level = |module: &str| {
        let layer = module.split("::").next().unwrap();
        LAYERS.iter().position(|known| *known == layer).unwrap_or_else(|| panic!("{layer} is not in LAYERS"))
    };
    let console = Regex::new(r"clap|indicatif|signal_hook|println!|stdout\(|stderr\(").unwrap();
    for (module, code) in &modules {
        for used in imports(module, code, &modules) {
            assert!(level(&used) <= level(module), "{module} uses {used}");
        }
        // An output file may be a standard stream, and so needs its descriptor.
        let prints = console.is_match(&code.replace("().as_fd()", ""));
        assert!(!prints || level(module) >= level("cli"), "{module} uses the console");
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let modules = modules();
    let mut left: BTreeMap<&String, _> =
        modules.iter().map(|(module, code)| (module, imports(module, code, &modules))).collect();
    // What is left after taking away the files that import nothing else that is left is a circle, or uses one.
    while let Some((&leaf, _)) = left.iter().find(|(_, used)| used.iter().all(|name| !left.contains_key(name))) {
        left.remove(leaf);
    }
    assert!(left.is_empty(), "{:?}", left.keys());
}
