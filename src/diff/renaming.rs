//! The kernels that have another name in the new run.

use std::str::FromStr;

use regex::Regex;

use crate::compare::pairing::Sides;
use crate::compare::run::Run;
use crate::profile::kernel::Kernel;
use crate::util::collections::IndexSet;
use crate::util::error::{Error, Result};
use crate::util::escape::quote;
use crate::util::wording::count;

/// `--pair OLD=NEW`.
#[derive(Clone)]
pub struct Renaming(Sides<Regex>);

impl FromStr for Renaming {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (old, new) = text.split_once('=').ok_or("write OLD=NEW, each a regular expression")?;
        let compile = |pattern| Regex::new(pattern).map_err(|error| error.to_string());
        Sides { old, new }.try_map(compile).map(Self)
    }
}

/// Those of `--pair`. If one kernel is then left on each side, they are a pair too.
pub fn renamed(runs: Sides<&Run>, renamings: &[Renaming]) -> Result<Vec<Sides<Kernel>>> {
    let mut free: Sides<IndexSet<&Kernel>> = runs.map(|run| run.table().rows.iter().map(|row| &row.kernel).collect());
    let mut renamed = Vec::new();
    for Renaming(Sides { old, new }) in renamings {
        renamed
            .push(Sides { old: take_match(&mut free.old, old, "OLD")?, new: take_match(&mut free.new, new, "NEW")? });
    }
    let Sides { old, new } =
        free.map(|kernels| kernels.into_iter().map(Kernel::without_number).collect::<IndexSet<_>>());
    if let ([old], [new]) = (&Vec::from_iter(old.difference(&new))[..], &Vec::from_iter(new.difference(&old))[..])
        && old.is_collective() == new.is_collective()
    {
        renamed.push(Sides { old: (*old).clone(), new: (*new).clone() });
    }
    Ok(renamed)
}

fn take_match(kernels: &mut IndexSet<&Kernel>, pattern: &Regex, side: &str) -> Result<Kernel> {
    let found: IndexSet<Kernel> =
        kernels.iter().filter(|kernel| kernel.matches(pattern)).map(|kernel| kernel.without_number()).collect();
    if found.len() != 1 {
        let cause = format!("--pair: {} matches {} of {side}", quote(pattern.as_str()), count(found.len(), "kernel"));
        return Err(Error::new(cause, "write a regular expression that matches one; `pmcdump info` shows the kernels"));
    }
    kernels.retain(|kernel| kernel.without_number() != found[0]);
    Ok(found[0].clone())
}
