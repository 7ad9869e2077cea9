//! Which column of a profile each name of a formula stands for.

use std::sync::OnceLock;

use crate::formula::ast::Node;
use crate::formula::missing::Missing;
use crate::profile::counter_name::is_accumulator;
use crate::profile::store::launch::LaunchColumn;
use crate::profile::store::timestamp::Time;
use crate::profile::table::Profile;
use crate::profile::view::Column;

/// `None` for a node that reads nothing.
pub type Leaf = Option<(Option<Column>, Missing)>;

/// What binding needs to know of a workload, worked out once.
pub struct Columns<'a> {
    pub profile: &'a Profile,
    /// Whether `TCC_EA_X` stands in for `TCC_EA0_X`, as older profilers of the MI100 name it.
    pub accepts_old_fabric_names: bool,
    first_start: OnceLock<Option<Time>>,
}

impl<'a> Columns<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        Self { profile, accepts_old_fabric_names: false, first_start: OnceLock::new() }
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
            None => {
                let old_name = || self.profile.find_counter(&name.replacen("TCC_EA0_", "TCC_EA_", 1));
                let id = self.profile.find_counter(name).or_else(|| self.profile.find_summed(name));
                let id = id.or_else(|| self.accepts_old_fabric_names.then(old_name)?);
                id.map(|id| Column::Counter { id, prefer: level.and_then(|level| self.profile.side_file(level)) })
            }
        };
        Some((column, Missing::Counter(name.clone())))
    }
}
