//! The steps of each recipe run as written.

use std::path::Path;

use pmcdump::util::yaml::{Yaml, load};

use super::{GOOD, SLOW, runner};
use crate::sandbox::{PROJECT, Sandbox};

const COMMIT: &str =
    "git add . && git -c user.name=test -c user.email=test@example.invalid commit -q --allow-empty -m change";

fn recipe(name: &str) -> Yaml {
    load(&Path::new(PROJECT).join("examples").join(name)).unwrap()
}

fn text<'a>(node: &'a Yaml, key: &str) -> Option<&'a str> {
    node.get(key).and_then(Yaml::text)
}

/// Runs a job's steps by GitHub's rules, and tells whether it succeeded. `values` are those of its `${{ }}`.
fn run_job(sandbox: &Sandbox, file: &str, job: &str, values: &[(&str, &str)]) -> bool {
    let fill = |text: &str| {
        values.iter().fold(text.to_owned(), |text, (name, value)| text.replace(&format!("${{{{ {name} }}}}"), value))
    };
    let (workflow, mut is_green) = (recipe(file), true);
    for step in workflow.get("jobs").unwrap().get(job).unwrap().get("steps").unwrap().items() {
        let is_due = match text(step, "if") {
            None => is_green,
            Some("failure()") => !is_green,
            Some(condition) => condition == "${{ !cancelled() }}",
        };
        let Some((script, variables)) = script_of(step).filter(|_| is_due) else { continue };
        let setting =
            "export PATH=$PWD/tools:$PATH RUNNER_TEMP=$PWD/.git/temp HOME=$PWD GITHUB_STEP_SUMMARY=summary.md";
        let mut command = sandbox.command(&format!("set -e; {setting}\n{}", fill(&script)));
        command.envs([("GITHUB_RUN_ID", "41"), ("GITHUB_SHA", "1a2b3c")]);
        let output = command.envs(variables.iter().map(|(name, value)| (name, fill(value)))).output().unwrap();
        println!("{script}\n{}", String::from_utf8_lossy(&output.stderr));
        is_green &= output.status.success();
    }
    is_green
}

/// With its variables. `None` for a step that installs something, or that is another project's action.
fn script_of(step: &Yaml) -> Option<(String, Vec<(String, String)>)> {
    let pairs = |node: Option<&Yaml>| -> Vec<(String, String)> {
        let entries = node.into_iter().flat_map(Yaml::entries);
        entries.map(|entry| (entry.key.clone(), entry.node.text().unwrap().to_owned())).collect()
    };
    if let Some(script) = text(step, "run") {
        return (!script.contains("pip install")).then(|| (script.to_owned(), pairs(step.get("env"))));
    }
    let (folder, tag) = text(step, "uses")?.strip_prefix("OWNER/pmcdump/")?.split_once('@').unwrap();
    assert_eq!(tag, concat!("v", env!("CARGO_PKG_VERSION")));
    let action = load(&Path::new(PROJECT).join(folder).join("action.yml")).unwrap();
    if folder.ends_with("setup") {
        return None;
    }
    let inner = &action.get("runs").unwrap().get("steps").unwrap().items()[0];
    let mut variables = vec![("GITHUB_ACTION_PATH".to_owned(), format!("{PROJECT}/{folder}"))];
    for (input, value) in pairs(step.get("with")).into_iter().chain([("binary".into(), "pmcdump".into())]) {
        let passes_it_on = |(_, source): &(String, String)| *source == format!("${{{{ inputs.{input} }}}}");
        variables.push((pairs(inner.get("env")).into_iter().find(passes_it_on).expect(&input).0, value));
    }
    Some((text(inner, "run")?.to_owned(), variables))
}

#[test]
fn a_pull_request_is_profiled_again_only_if_it_is_red() {
    // The new build goes first, and the order alternates. Two more runs explain a failure.
    let rounds = |old, new| vec![new, old, old, new, new, old];
    for (file, runs, is_green) in [
        ("pull-request.yml", vec![GOOD, GOOD], true),
        ("pull-request.yml", vec![SLOW, GOOD, GOOD, GOOD], true),
        ("pull-request.yml", [rounds(GOOD, SLOW), vec![SLOW, GOOD]].concat(), false),
        ("suite.yml", vec!["suite", "suite"], true),
        ("suite.yml", rounds("suite", "suite-regressed"), false),
        ("torch.yml", vec!["torch", "torch"], true),
        ("torch.yml", rounds("torch", "torch-regressed"), false),
    ] {
        let sandbox = runner(&runs);
        sandbox.ok(&format!("{COMMIT} && {COMMIT}"));
        assert_eq!(run_job(&sandbox, file, "gate", &[]), is_green);
        assert_eq!(sandbox.read("queue"), "");
        let summary = sandbox.read("summary.md");
        assert_eq!((summary.matches("### ").count(), summary.contains("FAIL")), (1, !is_green));
        assert_eq!(summary.contains("L2 Cache Hit Rate"), runs.len() == 8);
    }
}

#[test]
fn one_comment_has_every_benchmark_of_a_matrix() {
    let sandbox = runner(&[GOOD, SLOW, "crashed"]);
    for (benchmark, is_green) in [("attention", true), ("gemm", false), ("softmax", false)] {
        sandbox.ok(&format!("rm -rf run; pmcdump baseline fixtures/{GOOD} -o baselines/{benchmark}.json"));
        assert_eq!(run_job(&sandbox, "matrix.yml", "bench", &[("matrix.benchmark", benchmark)]), is_green);
    }
    // The artifacts are merged into the working folder.
    sandbox.ok("mv out/* .");
    assert!(run_job(&sandbox, "matrix.yml", "comment", &[("needs.bench.result", "failure")]));
    assert_eq!(sandbox.read("gh-calls"), "pr comment\n");
    insta::assert_snapshot!(sandbox.ok("grep -e ^# -e '^    softmax' comment.md").stdout);

    sandbox.ok("seq 20000 >> gemm/summary.md");
    assert!(run_job(&sandbox, "matrix.yml", "comment", &[("needs.bench.result", "failure")]));
    let comment = sandbox.read("comment.md");
    assert!(comment.len() < 65_536 && comment.matches("\n### ").count() == 3, "{comment}");
}

#[test]
fn the_readmes_command_leads_to_a_dump_and_a_verdict_in_either_format() {
    let readme = std::fs::read_to_string(Path::new(PROJECT).join("README.md")).unwrap();
    let command = readme.split(['`', '\n']).find(|part| part.starts_with("rocprofv3 --")).unwrap();
    for (command, ending) in [(command.to_owned(), "csv"), (command.replace("--output-format csv", ""), "db")] {
        let sandbox = runner(&[GOOD, SLOW]);
        for folder in ["old", "new"] {
            sandbox.ok(&format!("tools/{} && ls {folder}/*/*.{ending}", command.replace("FOLDER", folder)));
        }
        sandbox.ok("pmcdump -p new -o out --name new --strict");
        assert_eq!(sandbox.columns("out/new_kernel_info.csv", &["Short_Name", "Count"])[0], "gemm|8");
        assert!(sandbox.expect(1, "pmcdump check new --baseline old").stdout.starts_with("FAIL: gemm is"));
    }
}

/// A database holds the runner's environment.
#[test]
fn no_command_that_we_show_writes_a_database() {
    let search = "grep -rhE 'rocprofv3 (--kernel-trace|--marker-trace|-i|\"\\$)' README.md docs examples .github src";
    let found = Sandbox::empty().ok(&format!("cd '{PROJECT}' && {search}")).stdout;
    assert!(found.lines().count() > 5);
    assert_eq!(Vec::from_iter(found.lines().filter(|line| !line.contains("--output-format csv"))), [""; 0]);
}

#[test]
fn gitlab_gets_its_junit_report() {
    let job = recipe("gitlab-ci.yml").get("gpu-time").unwrap().clone();
    let script: Vec<&str> = job.get("script").unwrap().items().iter().map(|line| line.text().unwrap()).collect();
    let report = text(job.get("artifacts").unwrap().get("reports").unwrap(), "junit").unwrap();
    for (run, code) in [(GOOD, 0), (SLOW, 1)] {
        let sandbox = runner(&[run]);
        sandbox.ok(&format!("pmcdump baseline fixtures/{GOOD} -o baseline.json"));
        sandbox.expect(code, &format!("PATH=tools:$PATH; {}", script.join(" && ")));
        assert_eq!(sandbox.read(report).contains("<failure"), code == 1);
    }
}

#[test]
fn a_change_of_configs_needs_its_hashes_and_no_new_fault() {
    for (formula, update, is_green) in [
        ("10 * SUM", "pmcdump hashes update", true),
        ("10 * SUM", "true", false),
        ("SUMM", "pmcdump hashes update", false),
    ] {
        let sandbox = runner(&[]);
        sandbox.ok(&format!("cp -r '{PROJECT}/src/analysis_configs' '{PROJECT}/config_hashes.json' . && {COMMIT}"));
        sandbox.edit(
            "analysis_configs/gfx908/0200_speed_of_light.yaml",
            "100 * SUM(TCC_HIT",
            &format!("{formula}(TCC_HIT"),
        );
        sandbox.ok(&format!("{update} && {COMMIT}"));
        assert_eq!(run_job(&sandbox, "configs.yml", "configs", &[]), is_green);
        assert!(!is_green || sandbox.read("summary.md").contains("L2 Cache Hit Rate"));
    }
}

#[test]
fn the_nightly_trend_takes_a_slower_run_but_not_an_incomplete_one() {
    for (run, is_recorded) in [(SLOW, true), ("cut", false)] {
        let sandbox = runner(&[run]);
        sandbox.ok(&format!("cp -r fixtures/{GOOD} fixtures/cut && sed -i '15,$d' fixtures/cut/*trace.csv"));
        sandbox.ok(&format!("pmcdump baseline fixtures/{GOOD} -o baseline.json"));
        assert_eq!(run_job(&sandbox, "nightly.yml", "trend", &[]), is_recorded);
        assert_eq!(sandbox.read("times.json").contains("\"gemm"), is_recorded);
        assert_eq!(sandbox.path("gpu-history").exists(), is_recorded);
        if is_recorded {
            assert_eq!(sandbox.columns("gpu-history/41_kernel_info.csv", &["Short_Name", "commit"])[0], "gemm|1a2b3c");
        }
    }
}
