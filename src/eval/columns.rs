//! Which column of a profile each name of a formula stands for.

use std::sync::OnceLock;

use crate::config::configs::Configs;
use crate::eval::resolve::CounterResolver;
use crate::formula::ast::Node;
use crate::formula::missing::Missing;
use crate::profile::counter_name::is_accumulator;
use crate::profile::impute::Imputation;
use crate::profile::store::launch::LaunchColumn;
use crate::profile::store::timestamp::Time;
use crate::profile::table::Profile;
use crate::profile::view::{Column, View};

/// `None` for a node that reads nothing.
pub type Leaf = Option<(Option<Column>, Missing)>;

/// What binding needs to know of a workload, worked out once.
pub struct Columns<'a> {
    pub profile: &'a Profile,
    pub counters: CounterResolver<'a>,

    first_start: OnceLock<Option<Time>>,
}

impl<'a> Columns<'a> {
    /// `configs` are those that the formulas come from, if any.
    pub fn new(profile: &'a Profile, configs: Option<&Configs>) -> Self {
        Self { profile, counters: CounterResolver::new(profile, configs), first_start: OnceLock::new() }
    }

    /// The values that comparisons and findings may rest on.
    pub fn trusted<'v>(&'v self, imputation: &'v Imputation) -> View<'v> {
        View { profile: self.profile, imputation, hides_uncounted: true }
    }

    /// Only a difference of two reduced timestamps needs it.
    pub(super) fn first_start(&self) -> Time {
        let starts = || self.profile.all().filter_map(|dispatch| Some(self.profile.span(dispatch).times()?.0));
        self.first_start.get_or_init(|| starts().min()).unwrap_or(Time::ZERO)
    }

    /// The column that a leaf reads, if any dispatch has it, and what its absence is called.
    pub fn find(&self, node: &Node) -> Leaf {
        let (name, level) = match node {
            Node::Name(name) => (name, None),
            Node::SideCounter { name, level } => (name, Some(level)),
            Node::Absent(missing) => return Some((None, missing.clone())),
            _ => return None,
        };
        let time = |column| Some((self.profile.has_times().then_some(column), Missing::Timestamps));
        let column = match LaunchColumn::named(name) {
            Some(LaunchColumn::Field(field)) => self.profile.has_field(field).then_some(Column::Field(field)),
            Some(LaunchColumn::Start) => return time(Column::Start { origin: Time::ZERO }),
            Some(LaunchColumn::End) => return time(Column::End { origin: Time::ZERO }),
            None if is_accumulator(name) => None,
            None => self
                .counters
                .find(name)
                .map(|id| Column::Counter { id, prefer: level.and_then(|level| self.profile.side_file(level)) }),
        };
        Some((column, Missing::Counter(name.clone())))
    }
}
