//! The HTML pages as text. `scripts/check_pages.py` loads them in a browser.

use insta::assert_snapshot;

use crate::sandbox::Sandbox;

/// The body, with a line for each block and each mark of a chart.
fn body(page: &str) -> String {
    let body = page.split_once("<body>").unwrap().1.to_owned();
    let starts = ["<section", "<p", "<tr", "<svg", "<line", "<circle", "<rect", "<text", "<figcaption", "<details"];
    starts.iter().fold(body, |body, start| body.replace(start, &format!("\n{start}")))
}

#[test]
fn a_page_of_each_kind() {
    let sandbox = Sandbox::new();
    sandbox.write("rules.yaml", "rules: [{kernel: gemm, metric: L2 Cache Hit Rate, max_drop: 2%}]");
    for (kind, code, arguments) in [
        ("report", 0, "fixtures/mi325x -k 'gemm|fill'"),
        ("diff", 0, "fixtures/mi325x fixtures/mi325x-regressed -k gemm -d 0-9"),
        ("check", 1, "fixtures/mi325x-regressed --rules rules.yaml --baseline fixtures/mi325x -k gemm -d 0-9"),
    ] {
        sandbox.expect(code, &format!("pmcdump {kind} {arguments} --html page.html"));
        assert_snapshot!(kind, body(&sandbox.read("page.html")));
    }
}

#[test]
fn many_long_hostile_names_stay_text_within_2_mb() {
    let sandbox = Sandbox::empty();
    let name = |kernel| format!("</svg><script>k{kernel}<{}>", "<&".repeat(1500));
    for (file, nanoseconds) in [("old.csv", 100_000), ("new.csv", 200_000)] {
        let launches = (0..1500).map(|launch| (nanoseconds + launch, format!("{},1", name(launch % 500))));
        sandbox.write_launches(file, "Kernel_Name,X", launches);
    }
    sandbox.write("rules.yaml", "rules: [{name: <script>, formula: End_Timestamp - Start_Timestamp, max_rise: 5%}]");
    for (code, command) in [
        (0, "report new.csv --top 500"),
        (0, "diff old.csv new.csv --all"),
        (1, "check new.csv --baseline old.csv --rules rules.yaml"),
    ] {
        sandbox.expect(code, &format!("pmcdump {command} --html page.html --markdown page.md"));
        let (page, markdown) = (sandbox.read("page.html"), sandbox.read("page.md"));
        assert!(page.len() < 2_000_000 && page.contains("&lt;script&gt;"), "{command}: {} bytes", page.len());
        assert!(!page.contains("<script") && !markdown.contains("<script"), "{command}");
    }
}

#[test]
fn no_report_replaces_an_input() {
    let sandbox = Sandbox::new();
    for command in ["report fixtures/mi325x", "diff fixtures/mi325x fixtures/mi325x-regressed"] {
        for option in ["--html", "--markdown"] {
            let run = sandbox.expect(2, &format!("pmcdump {command} {option} fixtures/mi325x/sysinfo.csv"));
            assert!(run.stderr.contains("input"), "{}", run.stderr);
        }
    }
}
