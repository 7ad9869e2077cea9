//! `check`, `baseline`, `init`, `plan` and the action.

mod action;
mod check;
mod init;
mod plan;
mod reruns;
mod validation;
mod verdicts;
