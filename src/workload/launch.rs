//! What a profiler records about a kernel launch besides its counters.

use super::timestamp::{Time, Timestamp};

/// The whole-number columns of a launch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Field {
    DispatchId,
    Gpu,
    Grid,
    Workgroup,
    Lds,
    Scratch,
    ArchVgpr,
    AccumVgpr,
    Sgpr,
    WaveSize,
    KernelId,
    CorrelationId,
    Queue,
    Pid,
    GridX,
    GridY,
    GridZ,
    WorkgroupX,
    WorkgroupY,
    WorkgroupZ,
}

impl Field {
    pub const COUNT: usize = Self::WorkgroupZ as usize + 1;
    pub const GRID_PARTS: [Self; 3] = [Self::GridX, Self::GridY, Self::GridZ];
    pub const WORKGROUP_PARTS: [Self; 3] = [Self::WorkgroupX, Self::WorkgroupY, Self::WorkgroupZ];
    /// What the compiler and the launch reserve for a kernel.
    pub const RESOURCES: [Self; 5] = [Self::Lds, Self::Scratch, Self::ArchVgpr, Self::AccumVgpr, Self::Sgpr];

    /// Each field with its spellings. The first is ours, and wins if a file has several.
    pub const SPELLINGS: [(Self, &[&str]); Self::COUNT] = [
        (Self::DispatchId, &["Dispatch_ID", "Index"]),
        (Self::Gpu, &["GPU_ID", "Agent_Id"]),
        (Self::Grid, &["Grid_Size", "grd"]),
        (Self::Workgroup, &["Workgroup_Size", "wgr"]),
        (Self::Lds, &["LDS_Per_Workgroup", "LDS_Block_Size", "lds"]),
        (Self::Scratch, &["Scratch_Per_Workitem", "Scratch_Size", "scr"]),
        (Self::ArchVgpr, &["Arch_VGPR", "VGPR_Count", "vgpr"]),
        (Self::AccumVgpr, &["Accum_VGPR", "Accum_VGPR_Count"]),
        (Self::Sgpr, &["SGPR", "SGPR_Count"]),
        (Self::WaveSize, &["Wave_Size"]),
        (Self::KernelId, &["Kernel_ID"]),
        (Self::CorrelationId, &["Correlation_ID"]),
        (Self::Queue, &["Queue_ID"]),
        (Self::Pid, &["PID", "Process_Id"]),
        (Self::GridX, &["Grid_Size_X"]),
        (Self::GridY, &["Grid_Size_Y"]),
        (Self::GridZ, &["Grid_Size_Z"]),
        (Self::WorkgroupX, &["Workgroup_Size_X"]),
        (Self::WorkgroupY, &["Workgroup_Size_Y"]),
        (Self::WorkgroupZ, &["Workgroup_Size_Z"]),
    ];

    pub fn name(self) -> &'static str {
        Self::SPELLINGS[self as usize].1[0]
    }
}

/// The part of a launch that many launches share, stored once.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Setup {
    pub kernel: u32,
    /// By `Field`. The two IDs that change with every launch are in `Launch` instead.
    pub fields: [Option<u64>; Field::COUNT],
}

impl Setup {
    pub fn get(&self, field: Field) -> Option<u64> {
        self.fields[field as usize]
    }

    pub fn workgroups(&self) -> Option<u64> {
        let along = |grid, workgroup| Some(self.get(grid)?.div_ceil(self.get(workgroup).filter(|&size| size > 0)?));
        let mut axes = Field::GRID_PARTS.into_iter().zip(Field::WORKGROUP_PARTS);
        axes.try_fold(1_u64, |product, (grid, workgroup)| product.checked_mul(along(grid, workgroup)?))
            .or_else(|| along(Field::Grid, Field::Workgroup))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Launch {
    pub setup: u32,
    pub id: Option<u64>,
    pub correlation_id: Option<u64>,
    pub start: Timestamp,
    pub end: Timestamp,
}

impl Launch {
    /// Start and end, unless they are absent, reversed, or left at 0 by a profiler that took no time.
    pub fn times(&self) -> Option<(Time, Time)> {
        let (start, end) = (self.start.time()?, self.end.time()?);
        (end >= start && end > Time::ZERO).then_some((start, end))
    }

    pub fn duration(&self) -> Option<f64> {
        self.times().map(|(start, end)| end.since(start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_are_in_field_order() {
        assert!(Field::SPELLINGS.iter().enumerate().all(|(index, (field, _))| *field as usize == index));
    }

    #[test]
    fn workgroups_round_up_along_each_axis() {
        let mut setup = Setup { kernel: 0, fields: [None; Field::COUNT] };
        setup.fields[Field::Grid as usize] = Some(100);
        setup.fields[Field::Workgroup as usize] = Some(16);
        assert_eq!(setup.workgroups(), Some(7));
        let parts = Field::GRID_PARTS.into_iter().chain(Field::WORKGROUP_PARTS);
        for (field, size) in parts.zip([10, 10, 1, 4, 4, 1]) {
            setup.fields[field as usize] = Some(size);
        }
        assert_eq!(setup.workgroups(), Some(9));
    }
}
