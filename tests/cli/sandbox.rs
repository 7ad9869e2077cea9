//! A temporary folder with a copy of the fixtures, and a shell that has `pmcdump` on its path.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_pmcdump");
pub const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

pub type Row = BTreeMap<String, String>;

pub struct Sandbox(TempDir);

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// The log of `check` without what depends on the paths: its second line, and the next steps.
    pub fn verdicts(&self) -> String {
        let (verdict, rest) = self.stdout.split_once("\nnow").unwrap();
        let results = rest.split_once("\n\n").unwrap().1.split("\nSee what ").next().unwrap();
        format!("{verdict}\n{results}")
    }
}

impl Sandbox {
    pub fn empty() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn new() -> Self {
        let sandbox = Self::empty();
        sandbox.ok(&format!("cp -r '{PROJECT}/fixtures' ."));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Replaces the first `from` in a file.
    pub fn edit(&self, name: &str, from: &str, to: &str) {
        let text = self.read(name);
        assert!(text.contains(from), "{name} has no {from}");
        self.write(name, text.replacen(from, to, 1));
    }

    pub fn rows(&self, name: &str) -> Vec<Row> {
        csv::Reader::from_path(self.path(name)).unwrap().deserialize().map(Result::unwrap).collect()
    }

    /// Some columns of a CSV file, a line per row.
    pub fn columns(&self, name: &str, columns: &[&str]) -> Vec<String> {
        let line = |row: &Row| columns.iter().map(|column| row[*column].as_str()).collect::<Vec<_>>().join("|");
        self.rows(name).iter().map(line).collect()
    }

    /// The environment is fixed, and the built-in configs are chosen, so the machine does not matter.
    pub fn command(&self, script: &str) -> Command {
        let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("bash");
        command.args(["-c", script]).current_dir(self.0.path()).env_clear();
        // A limit on file sizes would also cut off the profile that a coverage run writes.
        let profile = std::env::var_os("LLVM_PROFILE_FILE").filter(|_| !script.contains("ulimit -f"));
        command.env("LLVM_PROFILE_FILE", profile.unwrap_or("/dev/null".into()));
        command.env("PATH", path).env("PMCDUMP_CONFIG_DIR", "builtin").env("ROCM_PATH", "rocm");
        command
    }

    pub fn run(&self, script: &str) -> Run {
        let output = self.command(script).output().unwrap();
        let folder = self.0.path().canonicalize().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).replace(folder.to_str().unwrap(), "SANDBOX");
        Run { code: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    pub fn expect(&self, code: i32, script: &str) -> Run {
        let run = self.run(script);
        assert_eq!(run.code, code, "{script}\n{}{}", run.stdout, run.stderr);
        run
    }

    pub fn ok(&self, script: &str) -> Run {
        self.expect(0, script)
    }

    /// What a command prints with `--json`.
    pub fn json(&self, code: i32, script: &str) -> serde_json::Value {
        serde_json::from_str(&self.expect(code, &format!("{script} --json")).stdout).unwrap()
    }

    /// A wide file with a launch for each of `rows`: its nanoseconds, and the cells under `header`.
    pub fn write_launches(&self, name: &str, header: &str, rows: impl IntoIterator<Item = (u64, impl Display)>) {
        let row = |(number, (nanoseconds, cells)): (u64, (u64, _))| {
            format!("{},{},{cells}\n", number * 10_000_019, number * 10_000_019 + nanoseconds)
        };
        let rows: String = (1..).zip(rows).map(row).collect();
        self.write(name, format!("Start_Timestamp,End_Timestamp,{header}\n{rows}"));
    }

    /// The command and what it prints, for a snapshot. It must exit with `code`.
    pub fn show(&self, code: i32, script: &str) -> String {
        let run = self.expect(code, script);
        format!("$ {script}\n{}{}", run.stderr, run.stdout)
    }

    pub fn show_all(&self, code: i32, scripts: &[impl AsRef<str>]) -> String {
        scripts.iter().map(|script| self.show(code, script.as_ref())).collect::<Vec<_>>().join("\n")
    }

    /// A workload `w` with round numbers, for the made-up metrics of `fixtures/configs`.
    pub fn with_round_numbers() -> Self {
        let sandbox = Self::new();
        sandbox.write(
            "w/pmc_perf.csv",
            "Dispatch_ID,Kernel_Name,GPU_ID,Start_Timestamp,End_Timestamp,HITS,MISSES,SQ_WAVES,GRBM_GUI_ACTIVE,HITS[0],HITS[1]\n\
             1,a,0,1000,1100,75,25,5,40,70,5\n\
             2,b,1,2000,2050,0,0,2,20,0,0\n\
             3,a,0,3000,3400,100,300,10,80,90,10\n\
             4,a,0,4000,4200,50,,5,40,20,30\n",
        );
        sandbox.write(
            "w/SQ_LEVEL_WAVES.csv",
            "Dispatch_ID,Kernel_Name,SQ_WAVES,GRBM_GUI_ACTIVE,SQ_ACCUM_PREV_HIRES\n1,a,4,9,400\n2,b,1,9,5\n3,a,8,9,1600\n4,a,4,9,1200\n",
        );
        sandbox.write("w/sysinfo.csv", "gpu_arch,cu_per_gpu,num_xcd,total_l2_chan,max_mclk\ngfx942,76,2,4,\n");
        sandbox.write("w/roofline.csv", "device,HBMBw\n0,256\n1,999\n");
        sandbox
    }
}

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(942),
        failure_persistence: None,
        max_shrink_iters: 30,
        ..Config::default()
    }
}
