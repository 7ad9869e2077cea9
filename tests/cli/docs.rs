//! The commands in the README and the docs work, and print what the pages say.

use std::fs;
use std::path::{Path, PathBuf};

use pmcdump::gate::rules::file::RULE_KEYS;

use crate::sandbox::{PROJECT, Sandbox};

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(Path::new(PROJECT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let docs = docs.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    docs.chain([Path::new(PROJECT).join("README.md")]).collect()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// Whether `actual` is `expected`, where a line `...` stands for any lines.
fn fits(expected: &[&str], actual: &[&str]) -> bool {
    match expected.split_first() {
        None => actual.is_empty(),
        Some((&"...", rest)) => (0..=actual.len()).any(|skipped| fits(rest, &actual[skipped..])),
        Some((line, rest)) => actual.first() == Some(line) && fits(rest, &actual[1..]),
    }
}

/// `console` blocks show commands with their output. `sh` blocks are scripts that must succeed.
#[test]
fn examples_run_as_shown() {
    let mut commands = 0;
    for path in pages() {
        let (page, sandbox) = (fs::read_to_string(&path).unwrap(), Sandbox::new());
        sandbox.ok(&format!(
            "mkdir src && cp -r '{PROJECT}/src/analysis_configs' src && cp '{PROJECT}/config_hashes.json' ."
        ));
        let mut status = 0;
        for block in blocks(&page, "console") {
            for example in format!("\n{block}").split("\n$ ").skip(1) {
                let (command, expected) = example.split_once('\n').unwrap_or((example, ""));
                let run = sandbox.run(&format!("exec 2>&1; (exit {status}); {command}"));
                let (expected, actual): (Vec<_>, Vec<_>) = (expected.lines().collect(), run.stdout.lines().collect());
                assert!(fits(&expected, &actual), "{}: {command}\n{}", path.display(), run.stdout);
                (status, commands) = (run.code, commands + 1);
            }
        }
        for script in blocks(&page, "sh") {
            sandbox.ok(&format!("set -e\n{script}"));
        }
        for rules in blocks(&page, "yaml").into_iter().filter(|block| block.lines().any(|line| line == "rules:")) {
            sandbox.write("example.yaml", rules);
            sandbox.ok("pmcdump check fixtures/mi325x --rules example.yaml --baseline fixtures/mi325x");
        }
    }
    assert!(commands >= 12, "found only {commands} examples");
}

#[test]
fn the_rules_in_the_help_are_valid() {
    let sandbox = Sandbox::new();
    sandbox.ok("pmcdump check --help | sed -n '/^A rules file/,/^The keys/s/^  //p' > rules.yaml");
    sandbox.ok("pmcdump check fixtures/mi325x -k gemm --rules rules.yaml --baseline fixtures/mi325x");
}

#[test]
fn the_help_lists_every_key_of_a_rule() {
    let table = Sandbox::empty().ok("pmcdump check --help | sed -n '/^The keys/,/^$/p' | cut -c-23").stdout;
    let listed = Vec::from_iter(table.split([' ', ',', ':', '\n']));
    assert_eq!(Vec::from_iter(RULE_KEYS.into_iter().filter(|key| !listed.contains(key))), [""; 0]);
}

/// As GitHub names it in a link.
fn anchor(heading: &str) -> String {
    let kept = heading.trim_start_matches('#').trim().chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

#[test]
fn links_lead_to_files_and_headings() {
    for path in pages() {
        let page = fs::read_to_string(&path).unwrap();
        let links = page.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            assert!(target.exists(), "{}: {link}", path.display());
            if !heading.is_empty() {
                let text = fs::read_to_string(target).unwrap();
                let is_found = text.lines().any(|line| line.starts_with('#') && anchor(line) == heading);
                assert!(is_found, "{}: {link}", path.display());
            }
        }
    }
}
