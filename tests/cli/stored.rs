//! What users stored with a release still works. `gate/check.rs` has the rules and the baselines.

use serde_json::Value;

use crate::sandbox::Sandbox;

#[test]
fn stored_hash_databases_still_tell_a_change() {
    for database in ["hashes-v1.json", "hashes-v1.yaml"] {
        let sandbox = Sandbox::new();
        let verify = format!("pmcdump hashes verify fixtures/configs --hash-file {database}");
        // The paths in a SHA-256 list start from its own folder.
        sandbox.ok(&format!("cp fixtures/stored/{database} . && {verify}"));
        sandbox.expect(1, &format!("echo >> fixtures/configs/gfx942/0400_pools.yaml && {verify}"));
    }
}

/// The keys of `stored` that `today` lacks, or has with another type. A list is compared by its first item.
fn lost_keys(stored: &Value, today: Option<&Value>, path: &str) -> Vec<String> {
    match (stored, today) {
        (Value::Object(keys), Some(today @ Value::Object(_))) => {
            keys.iter().flat_map(|(key, value)| lost_keys(value, today.get(key), &format!("{path}.{key}"))).collect()
        }
        (Value::Array(items), Some(Value::Array(now))) => {
            items.iter().take(1).flat_map(|item| lost_keys(item, now.first(), &format!("{path}[]"))).collect()
        }
        (Value::Null, Some(_)) => Vec::new(),
        (_, Some(today)) if std::mem::discriminant(stored) == std::mem::discriminant(today) => Vec::new(),
        _ => vec![path.to_owned()],
    }
}

#[test]
fn json_reports_and_manifests_keep_their_keys() {
    let sandbox = Sandbox::new();
    sandbox.ok("cp -r fixtures/configs new && sed -i s/HITS/HITS_2/ new/gfx942/0300*");
    let stored = "--rules fixtures/stored/rules-v1.yaml --baseline fixtures/stored/baseline-v1.json";
    for (name, command) in [
        ("manifest", "-q -p fixtures/mi325x --name run --manifest -b 2 && cat run_manifest.json"),
        ("info", "info fixtures/mi325x --json"),
        ("check", &format!("check fixtures/mi325x-regressed {stored} --json")),
        ("hashes-verify", "hashes verify fixtures/configs --hash-file fixtures/stored/hashes-v1.json --json"),
        ("diff", "diff fixtures/mi325x fixtures/mi325x-regressed -k gemm --threshold 50% --json"),
        ("report", "report fixtures/mi325x --top 1 --json"),
        ("config-diff", "config-diff fixtures/configs new --arch gfx942 --json"),
    ] {
        let stored = serde_json::from_str(&sandbox.read(&format!("fixtures/stored/{name}-v1.json"))).unwrap();
        let today = serde_json::from_str(&sandbox.run(&format!("pmcdump {command}")).stdout).unwrap();
        assert_eq!(lost_keys(&stored, Some(&today), name), Vec::<String>::new());
    }
}
