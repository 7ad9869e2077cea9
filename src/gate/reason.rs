//! Why a line has its verdict, and what else to know about it. Each reason is worded where it is found.

#[derive(Debug, Clone, PartialEq)]
pub struct Reason {
    pub kind: ReasonKind,
    pub words: String,
}

/// What the gate and its reports tell apart.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ReasonKind {
    /// A change beyond its tolerance. It is plain if the line's numbers say it all.
    Change {
        is_plain: bool,
    },
    Waiver,
    Gain,
    /// The value is partial, imputed or clamped.
    Caveat,
    /// `skip` leaves no dispatch.
    AllSkipped,
    /// The kernel counts among the added ones.
    Unmatched,
    /// The new run lacks work or a device.
    Incomplete,
    /// The new run was not profiled as the baseline was, or its files are of several runs.
    Incomparable,
    Other,
}

impl Reason {
    pub fn new(kind: ReasonKind, words: impl Into<String>) -> Self {
        Self { kind, words: words.into() }
    }

    pub fn is_change(&self) -> bool {
        matches!(self.kind, ReasonKind::Change { .. })
    }
}

impl<W: Into<String>> From<W> for Reason {
    fn from(words: W) -> Self {
        Self::new(ReasonKind::Other, words)
    }
}
