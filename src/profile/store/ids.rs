//! Positions in a profile's tables. Each table has its own type, so that none indexes another.

macro_rules! ids {
    ($($(#[$doc:meta])* pub $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);

        impl $name {
            #[inline]
            pub(crate) fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// A row of the joined table. It is in the order of the `Dispatch_ID` column, but is not that number.
    pub DispatchId,
    /// A kernel, under any of its names.
    pub KernelId,
    /// A kernel's name as it was recorded.
    pub NameId,
    pub CounterId,
    /// A process of the job, in whichever pass.
    pub ProcessId,
    /// A launch as one pass recorded it.
    pub RecordId,
    pub ConfigId,
    /// A list of counters that were measured together.
    pub SetId,
    pub FileId,
}
