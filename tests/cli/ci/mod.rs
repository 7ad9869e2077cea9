//! What runs on a runner: `bench`, the GitHub actions, and the recipes in `examples/`.

mod action;
mod bench;
mod install;
mod recipes;

use crate::sandbox::Sandbox;

const GOOD: &str = "kernel-trace";
const SLOW: &str = "kernel-trace-regressed";

/// Its `tools/` has stand-ins. Each call of rocprofv3 takes the next of `runs`, and fails for `crashed`. So does
/// `python`, as a script that writes its trace into the folder that its last argument names.
fn runner(runs: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("queue", runs.iter().map(|run| format!("{run}\n")).collect::<String>());
    sandbox.write("tools/rocprofv3", include_str!("rocprofv3"));
    let script = r#"[ "$1" = -m ] || { cp "fixtures/$(head -1 queue)"/* "${!#}" && sed -i 1d queue; }"#;
    sandbox.write("tools/python", format!("#!/bin/bash\n{script}\n"));
    sandbox.write("tools/make", "#!/bin/bash\n");
    sandbox.write("tools/gh", "#!/bin/bash\necho \"$1 $2\" >> gh-calls\n");
    sandbox.ok("chmod +x tools/* && git init -q && echo fixtures > .gitignore");
    sandbox
}
