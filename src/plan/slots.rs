//! What one pass can count. The limits are those of rocprofiler-sdk, and the same from gfx908 to gfx950.

use strum::{EnumCount, EnumString, VariantArray};

use crate::profile::counter_name::split_channel;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, EnumCount, EnumString, VariantArray, strum::Display)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Block {
    #[strum(to_string = "SQ", serialize = "SQC")]
    Sq,
    Spi,
    Tcp,
    Tcc,
    Tca,
    Gds,
    Ta,
    Td,
    Cpc,
    Cpf,
    Grbm,
}

impl Block {
    pub fn slots(self) -> usize {
        match self {
            Self::Sq => 8,
            Self::Spi => 6,
            Self::Tcp | Self::Tcc | Self::Tca | Self::Gds => 4,
            Self::Ta | Self::Td | Self::Cpc | Self::Cpf | Self::Grbm => 2,
        }
    }
}

/// What the hardware is set to count. `X`, `X_sum` and every `X[n]` are one event.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Event<'a> {
    pub name: &'a str,
    pub block: Block,
}

impl<'a> Event<'a> {
    /// `None` for a name without a block's prefix.
    pub fn of(counter: &'a str) -> Option<Self> {
        let name = split_channel(counter).0.trim_end_matches("_sum");
        Some(Self { name, block: name.split_once('_')?.0.parse().ok()? })
    }

    /// The level counter that it is the running total of. The two cannot share a pass.
    pub fn level(self) -> Option<&'a str> {
        self.name.strip_suffix("_ACCUM")
    }

    pub fn slots(self) -> usize {
        if self.level().is_some() { 2 } else { 1 }
    }
}

/// The slots that some events take, by block.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Load([usize; Block::COUNT]);

impl Load {
    pub fn of<'a>(events: impl IntoIterator<Item = Event<'a>>) -> Self {
        let mut load = Self::default();
        events.into_iter().for_each(|event| load.0[event.block as usize] += event.slots());
        load
    }

    pub fn with(self, other: Self) -> Self {
        Self(std::array::from_fn(|block| self.0[block] + other.0[block]))
    }

    /// The fewest passes that hold it.
    pub fn passes(self) -> usize {
        Block::VARIANTS.iter().zip(self.0).map(|(block, used)| used.div_ceil(block.slots())).max().unwrap_or(0)
    }
}
