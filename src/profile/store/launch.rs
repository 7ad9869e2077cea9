//! What a profiler records about a kernel launch besides its counters.

use std::sync::LazyLock;

use strum::VariantArray;

use crate::profile::store::ids::{ConfigId, KernelId, NameId};
use crate::profile::store::timestamp::Span;
use crate::util::collections::HashMap;
use crate::util::names::squash;

/// The whole-number columns of a launch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, VariantArray)]
pub enum Field {
    DispatchId,
    CorrelationId,
    KernelId,
    Grid,
    GridX,
    GridY,
    GridZ,
    // Those above can differ at every launch. Those below are stored once for many.
    Gpu,
    Workgroup,
    Lds,
    Scratch,
    ArchVgpr,
    AccumVgpr,
    Sgpr,
    WaveSize,
    Queue,
    Pid,
    WorkgroupX,
    WorkgroupY,
    WorkgroupZ,
    /// A hash of the name that rocpd gives a process. Unlike a PID, it is never used again.
    Guid,
}

/// The most work-items that any GPU runs as one workgroup.
pub const MAX_WORKGROUP: u64 = 1024;
pub(crate) const UNSHARED_FIELDS: usize = Field::Gpu as usize;
const SHARED_FIELDS: usize = Field::ALL.len() - UNSHARED_FIELDS;

impl Field {
    pub const ALL: &[Self] = <Self as VariantArray>::VARIANTS;
    pub const GRID_PARTS: [Self; 3] = [Self::GridX, Self::GridY, Self::GridZ];
    pub const WORKGROUP_PARTS: [Self; 3] = [Self::WorkgroupX, Self::WorkgroupY, Self::WorkgroupZ];
    /// What the compiler and the launch reserve for a kernel.
    pub const RESOURCES: [Self; 5] = [Self::Lds, Self::Scratch, Self::ArchVgpr, Self::AccumVgpr, Self::Sgpr];

    fn spellings(self) -> &'static [&'static str] {
        match self {
            Self::DispatchId => &["Dispatch_ID", "Index"],
            Self::Gpu => &["GPU_ID", "Agent_Id"],
            Self::Grid => &["Grid_Size", "grd"],
            Self::Workgroup => &["Workgroup_Size", "wgr"],
            Self::Lds => &["LDS_Per_Workgroup", "LDS_Block_Size", "lds", "Group_Segment_Size"],
            Self::Scratch => &["Scratch_Per_Workitem", "Scratch_Size", "scr", "Private_Segment_Size"],
            Self::ArchVgpr => &["Arch_VGPR", "VGPR_Count", "vgpr"],
            Self::AccumVgpr => &["Accum_VGPR", "Accum_VGPR_Count"],
            Self::Sgpr => &["SGPR", "SGPR_Count"],
            Self::WaveSize => &["Wave_Size"],
            Self::KernelId => &["Kernel_ID"],
            Self::CorrelationId => &["Correlation_ID"],
            Self::Queue => &["Queue_ID"],
            Self::Pid => &["PID", "Process_Id"],
            Self::Guid => &["Guid"],
            Self::GridX => &["Grid_Size_X"],
            Self::GridY => &["Grid_Size_Y"],
            Self::GridZ => &["Grid_Size_Z"],
            Self::WorkgroupX => &["Workgroup_Size_X"],
            Self::WorkgroupY => &["Workgroup_Size_Y"],
            Self::WorkgroupZ => &["Workgroup_Size_Z"],
        }
    }

    pub fn name(self) -> &'static str {
        self.spellings()[0]
    }

    /// Whether it is part of a `LaunchConfig`.
    pub fn is_shared(self) -> bool {
        self as usize >= UNSHARED_FIELDS
    }
}

/// A column of a launch that a file or a formula can name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum LaunchColumn {
    Field(Field),
    Start,
    End,
}

impl LaunchColumn {
    /// The column of this name, and the rank of that spelling. Ours is 0, and wins if a file has several.
    pub fn find(name: &str) -> Option<(Self, usize)> {
        static BY_NAME: LazyLock<HashMap<String, (LaunchColumn, usize)>> = LazyLock::new(|| {
            let fields = Field::ALL.iter().map(|&field| (LaunchColumn::Field(field), field.spellings()));
            let times: [(_, &[&str]); 2] = [
                (LaunchColumn::Start, &["Start_Timestamp", "BeginNs"]),
                (LaunchColumn::End, &["End_Timestamp", "EndNs"]),
            ];
            let ranked = |(column, names): (LaunchColumn, &'static [&str])| {
                (0..).zip(names).map(move |(rank, name)| (squash(name), (column, rank)))
            };
            fields.chain(times).flat_map(ranked).collect()
        });
        BY_NAME.get(&squash(name)).copied()
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::find(name).map(|(column, _)| column)
    }
}

/// The fields of one launch, as a source fills them in.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Fields([Option<u64>; Field::ALL.len()]);

impl Fields {
    pub fn get(&self, field: Field) -> Option<u64> {
        self.0[field as usize]
    }

    pub fn set(&mut self, field: Field, value: Option<u64>) {
        self.0[field as usize] = value;
    }

    /// Gives a size that is known only along its axes its total.
    pub fn multiply_axes(&mut self) {
        for (total, parts) in [(Field::Grid, Field::GRID_PARTS), (Field::Workgroup, Field::WORKGROUP_PARTS)] {
            let [x, y, z] = parts.map(|part| self.get(part));
            let product = x.and_then(|x| x.checked_mul(y.unwrap_or(1))?.checked_mul(z.unwrap_or(1)));
            self.set(total, self.get(total).or(product));
        }
    }

    pub(crate) fn split(&self, kernel: KernelId, name: NameId) -> (LaunchConfig, [u64; UNSHARED_FIELDS]) {
        let recorded = self.0.iter().enumerate().map(|(bit, value)| u32::from(value.is_some()) << bit).sum();
        let shared = std::array::from_fn(|index| self.0[UNSHARED_FIELDS + index].unwrap_or(0));
        (LaunchConfig { kernel, name, recorded, shared }, std::array::from_fn(|index| self.0[index].unwrap_or(0)))
    }
}

/// The workgroups of a launch, rounded up along each axis where those are known.
#[inline]
pub fn workgroups(get: impl Fn(Field) -> Option<u64>) -> Option<u64> {
    let along = |grid, workgroup| Some(get(grid)?.div_ceil(get(workgroup).filter(|&size| size > 0)?));
    let mut axes = Field::GRID_PARTS.into_iter().zip(Field::WORKGROUP_PARTS);
    axes.try_fold(1_u64, |product, (grid, workgroup)| product.checked_mul(along(grid, workgroup)?))
        .or_else(|| along(Field::Grid, Field::Workgroup))
}

/// The part of a launch that many launches share, stored once.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct LaunchConfig {
    pub kernel: KernelId,
    pub name: NameId,
    /// A bit for each field that the launch has, shared or not.
    recorded: u32,
    shared: [u64; SHARED_FIELDS],
}

impl LaunchConfig {
    #[inline]
    pub fn has(&self, field: Field) -> bool {
        self.recorded >> field as u32 & 1 == 1
    }

    /// The same launch config without its grid and its workgroup.
    pub(crate) fn without_sizes(mut self) -> Self {
        for field in [[Field::Grid, Field::Workgroup].as_slice(), &Field::GRID_PARTS, &Field::WORKGROUP_PARTS].concat()
        {
            self.recorded &= !(1 << field as u32);
            if field.is_shared() {
                self.shared[field as usize - UNSHARED_FIELDS] = 0;
            }
        }
        self
    }

    /// `field` must be a shared one.
    #[inline]
    pub fn get(&self, field: Field) -> Option<u64> {
        self.has(field).then(|| self.shared[field as usize - UNSHARED_FIELDS])
    }
}

/// One launch on its way into or out of `Records`, which keeps it in columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Launch {
    pub(crate) config: ConfigId,
    pub(crate) unshared: [u64; UNSHARED_FIELDS],
    pub span: Span,
}

impl Launch {
    /// Another launch of its launch config. `unshared` must have each field that is not shared and that this one recorded.
    #[inline]
    pub fn again(&self, unshared: UnsharedFields, span: Span) -> Self {
        Self { config: self.config, unshared: unshared.0, span }
    }
}

/// The fields of one launch that are no part of its launch config. They are 0 where it has none.
#[derive(Clone, Copy, Default)]
pub struct UnsharedFields([u64; UNSHARED_FIELDS]);

impl UnsharedFields {
    #[inline]
    pub fn set(&mut self, field: Field, value: u64) {
        self.0[field as usize] = value;
    }

    /// Sets the grid size to the product of these fields, unless that overflows.
    #[inline]
    pub fn multiply_axes(&mut self, axes: &[Field]) -> Option<()> {
        let product = axes.iter().try_fold(1_u64, |product, &axis| product.checked_mul(self.0[axis as usize]))?;
        self.set(Field::Grid, product);
        Some(())
    }
}

/// The value of `Field::Guid`, whether the text has dashes or underscores.
pub fn hash_guid(text: &[u8]) -> u64 {
    let digits = text.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase);
    // FNV-1a.
    digits.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}

/// What tells processes apart, as far as it was recorded.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct ProcessKey {
    pub guid: Option<u64>,
    pub pid: Option<u64>,
}

impl ProcessKey {
    pub fn of(config: &LaunchConfig) -> Self {
        Self { guid: config.get(Field::Guid), pid: config.get(Field::Pid) }
    }

    pub fn is_known(self) -> bool {
        self != Self::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn workgroups_round_up_along_each_axis() {
        let mut fields = Fields::default();
        fields.set(Field::Grid, Some(100));
        fields.set(Field::Workgroup, Some(16));
        assert_eq!(workgroups(|field| fields.get(field)), Some(7));
        let parts = Field::GRID_PARTS.into_iter().chain(Field::WORKGROUP_PARTS);
        for (field, size) in parts.zip([10, 10, 1, 4, 4, 1]) {
            fields.set(field, Some(size));
        }
        assert_eq!(workgroups(|field| fields.get(field)), Some(9));
    }
}
