//! Choosing dispatches by kernel, ID and GPU.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use regex::Regex;

use crate::profile::kernel::Kernel;
use crate::profile::store::ids::DispatchId;
use crate::profile::store::launch::Field;
use crate::profile::table::Profile;
use crate::util::collections::IndexSet;
use crate::util::collections::order::Order;
use crate::util::error::{Error, Result};
use crate::util::escape::{quote, shorten};
use crate::util::wording::{list_inline, list_lines};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct IdRange {
    first: u64,
    last: u64,
}

impl IdRange {
    /// The positions of the dispatches in it. A profile is in the order of its IDs.
    fn within(&self, profile: &Profile) -> Range<usize> {
        profile.count_ids_while(|id| id < self.first)..profile.count_ids_while(|id| id <= self.last)
    }
}

impl FromStr for IdRange {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let id =
            |text: &str| text.trim().parse().map_err(|_| "write an ID such as 7, or a range such as 10-20 or 100-");
        let (first, last) = match text.split_once('-') {
            None => (id(text)?, id(text)?),
            Some((first, "")) => (id(first)?, u64::MAX),
            Some((first, last)) => (id(first)?, id(last)?),
        };
        if first > last { Err("write the smaller ID first") } else { Ok(Self { first, last }) }
    }
}

impl fmt::Display for IdRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.last {
            last if last == self.first => write!(f, "{last}"),
            u64::MAX => write!(f, "{}-", self.first),
            last => write!(f, "{}-{last}", self.first),
        }
    }
}

#[derive(Clone, Default)]
pub struct Filter {
    pub kernels: Vec<Regex>,
    pub dispatches: Vec<IdRange>,
    pub gpus: IndexSet<u64>,
}

impl Filter {
    pub fn admits_kernel(&self, kernel: &Kernel) -> bool {
        self.kernels.is_empty() || self.kernels.iter().any(|pattern| kernel.matches(pattern))
    }

    pub fn admits_gpu(&self, gpu: Option<u64>) -> bool {
        self.gpus.is_empty() || gpu.is_some_and(|gpu| self.gpus.contains(&gpu))
    }

    /// The chosen dispatches, in order.
    pub fn admitted(&self, profile: &Profile) -> Vec<DispatchId> {
        let kernels: Vec<bool> = profile.kernels().iter().map(|kernel| self.admits_kernel(kernel)).collect();
        let has_gpu = |each| self.admits_gpu(profile.field(each, Field::Gpu));
        let fits = profile.per_config(|each| kernels[profile.kernel_id(each).index()] && has_gpu(each));
        let mut ranges: Vec<_> = self.dispatches.iter().map(|range| range.within(profile)).collect();
        if ranges.is_empty() {
            ranges.push(0..profile.dispatch_count());
        }
        ranges.order_by_key(|range| range.start);
        let mut done = 0;
        let fresh = |range: Range<usize>| {
            let start = range.start.max(done);
            done = range.end.max(done);
            start..range.end
        };
        let mut admitted = Vec::new();
        ranges.into_iter().map(fresh).for_each(|range| admitted.extend(range.map(DispatchId::new)));
        if profile.examples().any(|each| !fits.get(each)) {
            admitted.retain(|&each| *fits.get(each));
        }
        admitted
    }

    /// As `admitted`, but any part that matches nothing is an error, as it is likely a typo.
    pub fn select(&self, profile: &Profile) -> Result<Vec<DispatchId>> {
        let kernels = profile.kernels();
        if let Some(idle) = self.kernels.iter().find(|pattern| !kernels.iter().any(|kernel| kernel.matches(pattern))) {
            let short: IndexSet<String> = kernels.iter().map(|kernel| shorten(kernel.short_name(), 90)).collect();
            let cause =
                format!("--kernel {} matches no kernel; the workload has:{}", quote(idle.as_str()), list_lines(short));
            return Err(Error::new(cause, "pass part of a name; it is a regular expression, so write `\\(` for `(`"));
        }
        let id = |dispatch| profile.id(dispatch);
        if let Some(idle) = self.dispatches.iter().find(|range| range.within(profile).is_empty()) {
            let first = id(DispatchId::new(0));
            let last = id(DispatchId::new(profile.dispatch_count() - 1));
            let cause = format!("--dispatch {idle} matches no dispatch; the IDs go from {first} to {last}");
            return Err(Error::new(cause, "pass an ID from the Dispatch_ID column of the counters file"));
        }
        let gpu = |dispatch| profile.field(dispatch, Field::Gpu);
        let known: BTreeSet<u64> = profile.examples().filter_map(gpu).collect();
        if let Some(idle) = self.gpus.iter().find(|wanted| !known.contains(wanted)) {
            let known = if known.is_empty() { "no GPU IDs".to_owned() } else { format!("GPU {}", list_inline(known)) };
            let cause = format!("--gpu-id {idle} matches no dispatch; the workload has {known}");
            return Err(Error::new(cause, "pass one of its IDs, or leave the option out"));
        }

        let selected = self.admitted(profile);
        if selected.is_empty() {
            let cause = "each of --kernel, --dispatch and --gpu-id matches something, but no dispatch matches them all";
            return Err(Error::new(cause, "leave one out, or look at the workload with `pmcdump info`"));
        }
        Ok(selected)
    }
}
