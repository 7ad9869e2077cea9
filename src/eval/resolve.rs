//! Which recorded counter a name in a formula stands for. Every command asks here.

use crate::config::configs::Configs;
use crate::profile::counter_name::old_fabric_name;
use crate::profile::store::ids::CounterId;
use crate::profile::table::Profile;

#[derive(Clone, Copy)]
pub struct CounterResolver<'a> {
    pub profile: &'a Profile,
    takes_old_fabric_names: bool,
}

impl<'a> CounterResolver<'a> {
    /// `configs` are those that the formulas come from. A formula that the user wrote in a rule has none.
    pub fn new(profile: &'a Profile, configs: Option<&Configs>) -> Self {
        // AMD's configs on AMD's workloads must give AMD's numbers, and so also its blanks.
        let must_match_amd = configs.is_some_and(|configs| !configs.are_builtin()) && !profile.is_from_rocprofv3();
        Self { profile, takes_old_fabric_names: !must_match_amd }
    }

    /// `None` if no dispatch has a value for it.
    pub fn find(self, name: &str) -> Option<CounterId> {
        let old_name = || old_fabric_name(name).filter(|_| self.takes_old_fabric_names);
        self.find_or_summed(name).or_else(|| self.find_or_summed(&old_name()?))
    }

    /// rocprofv3 adds up the instances of each counter, so its `X` is also `X_sum`.
    fn find_or_summed(self, name: &str) -> Option<CounterId> {
        let stem = name.strip_suffix("_sum").filter(|_| self.profile.is_from_rocprofv3());
        self.profile.find_counter(name).or_else(|| self.profile.find_counter(stem?))
    }
}
