//! The layering that docs/architecture.md describes.

use std::fs;

use regex::Regex;
use walkdir::WalkDir;

use crate::sandbox::PROJECT;

const FLOORS: [&str; 8] = ["support", "profile", "source", "formula", "config", "analysis", "gate", "report"];

#[test]
fn a_floor_uses_only_those_below_it_and_never_the_console() {
    for (level, floor) in FLOORS.iter().enumerate() {
        let above: String = FLOORS[level + 1..].iter().map(|name| format!("crate::{name}::|")).collect();
        let forbidden = Regex::new(&format!("{above}clap|indicatif|signal_hook|println!|stdout\\(|stderr\\(")).unwrap();
        let files = WalkDir::new(format!("{PROJECT}/src/{floor}")).into_iter().map(Result::unwrap);
        for file in files.filter(|file| file.path().extension().is_some_and(|extension| extension == "rs")) {
            // An output file may be a standard stream, and so needs its descriptor.
            let text = fs::read_to_string(file.path()).unwrap().replace("().as_fd()", "");
            assert_eq!(forbidden.find(&text).map(|found| found.as_str()), None, "in {}", file.path().display());
        }
    }
}
