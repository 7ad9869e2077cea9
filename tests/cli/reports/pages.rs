//! The HTML pages as a reader gets them. `scripts/check_pages.py` loads them in a browser.

use insta::assert_snapshot;
use regex::{Captures, Regex};

use crate::sandbox::Sandbox;

/// The text of a page, with a line for each block. A chart is its texts, and a count of its marks.
pub fn reading(page: &str) -> String {
    let replace =
        |text: &str, pattern: &str, with: &str| Regex::new(pattern).unwrap().replace_all(text, with).into_owned();
    let chart = |found: &Captures| {
        let texts = Regex::new("<text[^>]*>([^<]*)").unwrap();
        let texts: Vec<&str> = texts.captures_iter(&found[0]).map(|text| text.get(1).unwrap().as_str()).collect();
        let marks = [("<circle", "dots"), ("<rect", "bars"), ("\"limit\"", "limits"), ("\"arrow\"", "arrows")];
        let marks = marks.map(|(mark, name)| (found[0].matches(mark).count(), name));
        let marks: Vec<String> =
            marks.iter().filter(|(count, _)| *count > 0).map(|(count, name)| format!("{name}: {count}")).collect();
        format!("\n[{}; {}]\n", marks.join(", "), texts.join(" | "))
    };
    let body = page.split_once("<body>").unwrap().1;
    let text =
        Regex::new(r#"<svg role.*?</svg>(</div><figcaption|<div|<figcaption)"#).unwrap().replace_all(body, chart);
    let text = replace(&replace(&text, "\n(>| class[^>]*>)", "\n"), "<(h[12]|summary)[^>]*>", "\n\n# ");
    let text = replace(&replace(&text, "</t[dh]>", " | "), "<(p|tr|pre|div|h3|dt|dd|figcaption)( [^>]*)?>", "\n");
    let text = replace(&replace(&text, "<[^>]*>", ""), r" +\n", "\n");
    let text = replace(&text, "\n+([^#\n])", "\n$1");
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace("&amp;", "&").replace('\u{a0}', " ")
}

#[test]
fn a_page_of_each_kind() {
    let sandbox = Sandbox::new();
    let links = Regex::new(r##"href="#([^"]*)""##).unwrap();
    for (kind, code, command) in [
        ("report", 0, "report fixtures/mi325x -k 'gemm|fill'"),
        ("diff", 0, "diff fixtures/mi325x fixtures/mi325x-regressed"),
        ("check", 1, "check fixtures/mi325x-regressed --baseline fixtures/mi325x"),
        ("green", 0, "check fixtures/torch --baseline fixtures/torch --title training"),
    ] {
        sandbox.expect(code, &format!("pmcdump {command} --html page.html"));
        let page = sandbox.read("page.html");
        for link in links.captures_iter(&page) {
            assert!(page.contains(&format!("id=\"{}\"", &link[1])), "{kind} has no {}", &link[1]);
        }
        assert_snapshot!(kind, reading(&page));
    }
}

#[test]
fn a_full_table_of_verdicts_counts_what_it_leaves_out() {
    let sandbox = Sandbox::empty();
    sandbox.write_launches("w.csv", "Kernel_Name,X", [(1000, "gemm,5".to_owned())]);
    // The table has room for 8 of the 10 failures, and for 12 of the 15 rules that pass.
    let rule = |number| format!("- {{name: r{number}, formula: X, max: {}}}\n", if number < 10 { 4 } else { 5 });
    sandbox.write("rules.yaml", format!("rules:\n{}", (0..25).map(rule).collect::<String>()));
    sandbox.expect(1, "pmcdump check w.csv --rules rules.yaml --html page.html");
    let page = reading(&sandbox.read("page.html"));
    assert_snapshot!(page.lines().filter(|line| line.contains(" more ")).collect::<Vec<_>>().join("\n"));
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
        sandbox.expect(code, &format!("pmcdump {command} --title '<script>' --html page.html --markdown page.md"));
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
