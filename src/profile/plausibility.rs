//! Warnings about values that are readable but implausible.

use crate::profile::counter_name::is_accumulator;
use crate::profile::store::timestamp::{Span, Timestamp};
use crate::profile::table::Profile;
use crate::profile::warning::ProfileWarning;

pub fn warn(profile: &Profile, warnings: &mut Vec<ProfileWarning>) {
    let mut warn_of = |dispatches: usize, warning: fn(usize) -> ProfileWarning| {
        warnings.extend((dispatches > 0).then(|| warning(dispatches)));
    };
    let (mut rounded, mut reversed) = (0, 0);
    let odd = profile.all().take_while(|_| profile.records.spans.has_odd_ones);
    for Span { start, end } in odd.map(|dispatch| profile.span(dispatch)) {
        rounded += usize::from([start, end].contains(&Timestamp::Rounded));
        reversed += usize::from(start.time().zip(end.time()).is_some_and(|(start, end)| end < start));
    }
    warn_of(rounded, ProfileWarning::RoundedTimes);
    warn_of(reversed, ProfileWarning::ReversedTimes);

    if profile.has_only_zeros {
        warnings.push(ProfileWarning::OnlyZeros);
    } else if let Some(cycles) = profile.find_counter("GRBM_GUI_ACTIVE") {
        let measured = profile.all().filter_map(profile.reader(cycles, None));
        warn_of(measured.filter(|(value, _)| *value == 0.0).count(), ProfileWarning::NoCycles);
    }

    let orphans: Vec<String> =
        profile.counters().map(|(_, name)| name).filter(|name| is_accumulator(name)).map(str::to_owned).collect();
    if !orphans.is_empty() {
        warnings.push(ProfileWarning::AccumulatorsWithoutLevel(orphans));
    }
}
