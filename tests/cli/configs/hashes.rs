//! `pmcdump hashes`, and `--hash-file` on other commands.

use insta::assert_snapshot;

use crate::sandbox::Sandbox;

/// The MD5 of `abc` and of nothing (RFC 1321), as Python's `json.dump` lays them out.
const DATABASE: &str = r#"{
  "archs": {
    "gfx90a": {
      "delta_hash": null,
      "files": {
        "a.yaml": "900150983cd24fb0d6963f7d28e17f72"
      }
    },
    "gfx942": {
      "delta_hash": "d41d8cd98f00b204e9800998ecf8427e",
      "files": {
        "a.yaml": "900150983cd24fb0d6963f7d28e17f72"
      }
    }
  }
}
"#;
/// The SHA-256 of `abc` (FIPS 180-2).
const SHA256: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
const CONFIGS: &str = "src/analysis_configs";

fn tree() -> Sandbox {
    let sandbox = Sandbox::empty();
    for (file, text) in [
        ("gfx90a/a.yaml", "abc"),
        ("gfx942/a.yaml", "abc"),
        ("gfx942/config_delta/gfx950_diff.yaml", ""),
        ("gfx9_template.yaml", ""),
    ] {
        sandbox.write(&format!("{CONFIGS}/{file}"), text);
    }
    sandbox
}

#[test]
fn update_creates_a_database_that_verifies() {
    let sandbox = tree();
    assert_snapshot!(sandbox.show_all(
        0,
        &["pmcdump hashes update --hash-file config_hashes.json", "pmcdump hashes verify", "pmcdump hashes update"]
    ));
    assert_eq!(sandbox.read("config_hashes.json"), DATABASE.trim_end());
}

#[test]
fn each_kind_of_fault_and_the_command_that_accepts_it() {
    let mut shown = String::new();
    for change in [
        "echo >> gfx942/a.yaml; echo >> gfx942/config_delta/*",
        "mv gfx90a/a.yaml gfx90a/b.yaml",
        "mv gfx942/config_delta gfx90a",
        "mv gfx90a gfx908",
    ] {
        let sandbox = tree();
        sandbox.write("my hashes.json", DATABASE);
        sandbox.ok(&format!("cd {CONFIGS}; {change}"));
        let verify = "pmcdump hashes verify src --hash-file 'my hashes.json'";
        let report = sandbox.expect(1, verify).stdout;
        shown += &format!("# {change}\n{report}\n");
        sandbox.ok(report.lines().last().unwrap());
        sandbox.ok(verify);
    }
    assert_snapshot!(shown);
}

#[test]
fn a_second_delta_cannot_be_accepted() {
    let sandbox = tree();
    sandbox.write(".config_hashes.json", DATABASE);
    sandbox.write(&format!("{CONFIGS}/gfx942/config_delta/other_diff.yaml"), "abc");
    assert_snapshot!(sandbox.show(1, "pmcdump hashes verify") + &sandbox.show(2, "pmcdump hashes update"));
    assert_eq!(sandbox.read(".config_hashes.json"), DATABASE);
}

#[test]
fn line_endings_json_and_annotations() {
    let (sandbox, file) = (tree(), format!("{CONFIGS}/gfx942/50%,x:\ny.yaml"));
    sandbox.write(&file, "a\nb\n");
    sandbox.ok("pmcdump hashes update --hash-file config_hashes.json");
    sandbox.write(&file, "a\r\nb\r\n");
    let verify = sandbox.show_all(
        1,
        &["GITHUB_ACTIONS=true pmcdump hashes verify", "GITHUB_ACTIONS=true pmcdump hashes verify --json"],
    );
    assert_snapshot!(verify + &sandbox.show(0, "pmcdump hashes update --json"));
}

#[test]
fn update_keeps_the_dialect() {
    let without_deltas: String =
        DATABASE.lines().filter(|line| !line.contains("delta_hash")).map(|line| format!("{line}\n")).collect();
    let with_more_keys = DATABASE.replace("  }\n}\n", "  },\n  \"by\": \"Z\\u00fc\"\n}");
    for database in [without_deltas, with_more_keys, DATABASE.replace('\n', "\r\n")] {
        let sandbox = tree();
        sandbox.write("src/utils/.config_hashes.json", database.replace("9001", "0000"));
        sandbox.ok("pmcdump hashes update --arch gfx90a");
        assert_eq!(sandbox.read("src/utils/.config_hashes.json").matches("0000").count(), 1);
        sandbox.ok("pmcdump hashes update");
        assert_eq!(sandbox.read("src/utils/.config_hashes.json"), database);
    }
}

#[test]
fn the_sha256_list_keeps_its_order() {
    let sandbox = tree();
    let entries = [&format!("{CONFIGS}/gfx942/a.yaml"), "docs/names.yaml", &format!("{CONFIGS}/gfx90a/a.yaml")];
    let list = format!("# A comment.\n{}", entries.map(|entry| format!("{entry}: {SHA256}\n")).concat());
    sandbox.write("utils/autogen_hash.yaml", list.replacen(SHA256, &"0".repeat(64), 1));
    sandbox.write(&format!("{CONFIGS}/gfx90a/b.yaml"), "abc");
    assert_snapshot!(sandbox.show(1, "pmcdump hashes verify"));
    sandbox.write("docs/names.yaml", "abc");
    sandbox.ok("pmcdump hashes update && pmcdump hashes verify");
    assert_eq!(sandbox.read("utils/autogen_hash.yaml"), format!("{list}{CONFIGS}/gfx90a/b.yaml: {SHA256}\n"));

    // The configs that are named count, not those beside the database.
    sandbox.ok(&format!("cp -r {CONFIGS} copy && echo >> copy/gfx942/a.yaml"));
    sandbox.expect(1, "pmcdump hashes verify copy --hash-file utils/autogen_hash.yaml");
}

#[test]
fn what_cannot_be_verified_is_an_error() {
    let sandbox = tree();
    sandbox.write("cut.json", &DATABASE[..90]);
    sandbox.write("other.json", "[]");
    sandbox.write("odd.json", DATABASE.replace("null", "7"));
    sandbox.write("good.json", DATABASE);
    sandbox.write("comment.yaml", "# Nothing.\n");
    sandbox.write("short.yaml", "a.yaml: 12ab\n");
    sandbox.write("outside.yaml", format!("../a.yaml: {SHA256}\n"));
    sandbox.ok("mkdir -p bare/gfx942");
    let arguments = [
        "verify",
        "update",
        "verify --hash-file none.json",
        "update --hash-file cut.json",
        "verify --hash-file other.json",
        "verify --hash-file odd.json",
        "verify --hash-file comment.yaml",
        "verify --hash-file short.yaml",
        "verify --hash-file outside.yaml",
        "verify bare --hash-file good.json",
        "update --hash-file good.json --arch gfx1",
    ];
    assert_snapshot!(sandbox.show_all(2, &arguments.map(|arguments| format!("pmcdump hashes {arguments}"))));
    assert_eq!(sandbox.read("cut.json"), DATABASE[..90]);
}

#[test]
fn nothing_is_computed_from_configs_that_have_drifted() {
    let sandbox = Sandbox::with_round_numbers();
    sandbox.write("rules.yaml", "rules: [{formula: HITS, min: 0, kernel: a}]");
    sandbox.ok("pmcdump hashes update fixtures/configs --hash-file h.json");
    let pinned = "--config-dir fixtures/configs --hash-file h.json";
    let passing = sandbox.show(0, &format!("pmcdump -q -p w -o fine {pinned}"));
    sandbox.edit("fixtures/configs/gfx942/0400_pools.yaml", "100 *", "10 *");
    assert_snapshot!(passing + &sandbox.show(1, &format!("pmcdump -p w -o out {pinned}")));
    for command in [
        "-p w -o out --dump-values counter",
        "check w --rules rules.yaml",
        "baseline w --rules rules.yaml -o out/b.json",
    ] {
        sandbox.expect(1, &format!("pmcdump {command} {pinned}"));
    }
    assert!(!sandbox.path("out").exists());
}
