//! `check`, `baseline`, `init` and `plan`.

mod check;
mod init;
mod plan;
mod reruns;
mod suites;
mod validation;
mod verdicts;
