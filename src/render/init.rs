//! The first rules as a commented YAML file.

use crate::compare::statistics::Statistic;
use crate::gate::init::noise::Noise;
use crate::gate::init::{InitialRules, Purpose};
use crate::gate::rules::Rule;
use crate::render::grid;
use crate::util::escape::printable;
use crate::util::wording::{count, list_inline, percent};

pub fn yaml(starter: &InitialRules) -> String {
    let source = if starter.runs > 1 { "two runs" } else { "one run, which cannot show the noise between runs" };
    let mut text = format!("# From `pmcdump init` on {source}.\n# `pmcdump check --help` has the keys.\n");
    text.extend(
        left_out(starter).iter().flat_map(|line| grid::wrap(line, grid::WIDTH)).map(|line| format!("# {line}\n")),
    );
    text += "rules:\n";
    let mut last = String::new();
    for (rule, purpose, noise) in &starter.rules {
        let comment = comment(purpose, noise, starter.runs);
        if comment != last {
            text += &format!("  # {comment}\n");
        }
        text += &entry(rule);
        last = comment;
    }
    text
}

fn left_out(starter: &InitialRules) -> Option<String> {
    (!starter.left_out.is_empty())
        .then(|| format!("Too short, rare or noisy for a rule on time: {}.", list_inline(&starter.left_out)))
}

fn comment(purpose: &Purpose, noise: &Noise, runs: usize) -> String {
    let between = if runs > 1 { format!(", {} between runs", percent(noise.between)) } else { String::new() };
    let is_floor_higher = noise.floor > noise.within.max(5.0);
    let floor = if is_floor_higher { format!("; floor {}", percent(noise.floor)) } else { String::new() };
    let noise = format!("Noise {} within a run{between}{floor}.", percent(noise.within));
    match purpose {
        Purpose::Durations | Purpose::TotalTime => format!("Also sees new kernels and more launches. {noise}"),
        Purpose::KernelTime(_, share) => format!("{} of the time. {noise}", percent(*share)),
        Purpose::KernelTotal(_, share) => {
            format!("{} of the time, too uneven to judge by launch. {noise}", percent(*share))
        }
        Purpose::Spills => "Scratch memory mostly holds spilled registers.".into(),
        Purpose::Count => "Counts of the top kernels. They repeat, so a rise means that the code has changed.".into(),
    }
}

fn entry(rule: &Rule) -> String {
    let keys = [
        ("name", rule.name.as_deref().map(|name| scalar(&printable(name)))),
        ("kernel", rule.kernel.as_ref().map(|pattern| scalar(pattern.as_str()))),
        ("exclude", rule.exclude.as_ref().map(|pattern| scalar(pattern.as_str()))),
        ("formula", Some(rule.subject.0.clone())),
        ("statistic", (rule.statistic != Statistic::Median).then(|| rule.statistic.to_string())),
        ("together", rule.together.then(|| "true".into())),
        ("skip", (rule.skip > 0).then(|| rule.skip.to_string())),
        ("max", rule.limits.max.map(|most| most.to_string())),
        ("max_rise", rule.limits.max_rise.map(|most| most.to_string())),
    ];
    let lines: Vec<String> = keys.into_iter().filter_map(|(key, value)| Some(format!("{key}: {}\n", value?))).collect();
    format!("  - {}", lines.join("    "))
}

/// In quotes unless it is plainly text.
fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '^')
        && text.contains([' ', '^', '|', '_'])
        && text.trim_end() == text
        && text.chars().all(|c| c.is_ascii_alphanumeric() || " _^$|".contains(c));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', "''")) }
}

/// `run` and `rules` are words of a shell.
pub fn next_steps(starter: &InitialRules, run: &str, rules: &str) -> String {
    let left_out = left_out(starter).map(|line| line + "\n").unwrap_or_default();
    format!(
        "wrote {rules} with {}\n{left_out}Next, see what to profile, store a good run, and judge a new one:\n    \
         pmcdump plan {run} --rules {rules} -o plan\n    \
         pmcdump baseline {run} --rules {rules} -o baseline.json\n    \
         pmcdump check NEW_RUN --rules {rules} --baseline baseline.json\n",
        count(starter.rules.len(), "rule")
    )
}
