//! Why a value is blank, and what to know about one that is not.

bitflags::bitflags! {
    #[derive(Debug, Clone, Copy, PartialEq, Default)]
    pub struct Remarks: u16 {
        const ZERO_DENOMINATOR = 1;
        const NO_FORMULA = 1 << 1;
        const ONE_DISPATCH = 1 << 2;
        const UNDEFINED = 1 << 3;
        const IMPUTED = 1 << 4;
        const CLAMPED = 1 << 5;
        const ABOVE_PEAK = 1 << 6;
        const PARTIAL = 1 << 7;
        const SUMMED_OVER_XCDS = 1 << 8;
        /// Every dispatch of the group lacks an input. A note names the inputs instead.
        const LACKS_INPUT = 1 << 9;
        /// Every counter was filled in from other dispatches, so this is no new sample.
        const NOTHING_MEASURED = 1 << 10;
        const NEGATIVE = 1 << 11;
        /// An input is from a pass in which counting failed, or which has only zeros.
        const NOT_COUNTED = 1 << 12;
        /// It adds up matrix operations, and those of the dispatch are of a kind that no counter has.
        const UNKNOWN_FLOPS = 1 << 13;
    }
}

impl Remarks {
    const WORDS: [(Self, &str); 12] = [
        (Self::UNKNOWN_FLOPS, "uncounted matrix operations"),
        (Self::NOT_COUNTED, "its pass counted nothing"),
        (Self::ZERO_DENOMINATOR, "zero denominator"),
        (Self::NO_FORMULA, "no formula"),
        (Self::ONE_DISPATCH, "needs two dispatches"),
        (Self::UNDEFINED, "not a finite number"),
        (Self::IMPUTED, "imputed"),
        (Self::CLAMPED, "clamped"),
        (Self::ABOVE_PEAK, "above peak"),
        (Self::NEGATIVE, "negative"),
        (Self::PARTIAL, "partial"),
        (Self::SUMMED_OVER_XCDS, "summed over XCDs"),
    ];

    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::empty() }
    }

    pub fn words(self) -> impl Iterator<Item = &'static str> {
        Self::WORDS.into_iter().filter(move |(remark, _)| self.contains(*remark)).map(|(_, word)| word)
    }
}
