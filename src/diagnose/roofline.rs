//! A kernel's place under the roof: the lower of what the arithmetic units and the memory allow.

use crate::diagnose::key_metrics::{KeyMetric, KeyValues};
use crate::formula::missing::Missing;
use crate::input::machine::roofline::Roofline;

/// Each kind of operation, and its column in `roofline.csv`.
const VECTOR: [(KeyMetric, &str); 3] =
    [(KeyMetric::VectorF16, "FP16Flops"), (KeyMetric::VectorF32, "FP32Flops"), (KeyMetric::VectorF64, "FP64Flops")];
const MATRIX: [(KeyMetric, &str); 6] = [
    (KeyMetric::MatrixF6F4, "MFMAF6F4Flops"),
    (KeyMetric::MatrixF8, "MFMAF8Flops"),
    (KeyMetric::MatrixF16, "MFMAF16Flops"),
    (KeyMetric::MatrixBf16, "MFMABF16Flops"),
    (KeyMetric::MatrixF32, "MFMAF32Flops"),
    (KeyMetric::MatrixF64, "MFMAF64Flops"),
];
pub const NEEDED: [KeyMetric; 3] = [KeyMetric::Flops, KeyMetric::Reads, KeyMetric::Writes];

#[derive(Debug, Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum RoofSide {
    Compute,
    Memory,
}

#[derive(Debug, Clone)]
pub struct RooflinePoint {
    pub gflops: f64,
    /// What L2 exchanges with memory, and the most that it could, in GB/s.
    pub traffic: f64,
    pub bandwidth: f64,
    /// The most GFLOP/s for the kernel's own mix of operations. `None` if it has none.
    pub ceiling: Option<f64>,
    pub is_measured: bool,
    pub left_out: Vec<Missing>,
}

impl RooflinePoint {
    pub fn of(values: KeyValues, measured: Option<&Roofline>) -> Option<Self> {
        let [gflops, reads, writes] = NEEDED.map(|metric| values.get(metric));
        let gflops = gflops?;
        let traffic = reads? + writes?;
        // What can be left out is a kind of matrix instruction.
        let has_no_matrix_work = values.get(KeyMetric::MatrixInstructions) == Some(0.0);
        let left_out = if has_no_matrix_work { Vec::new() } else { values.left_out(KeyMetric::Flops).to_vec() };
        let by_measurement = measured
            .and_then(|file| Some((file.peak("HBMBw").filter(|&peak| peak > 0.0)?, ceiling(values, Some(file))?)));
        let (bandwidth, ceiling) =
            by_measurement.or_else(|| Some((values.table.peak(KeyMetric::Reads)?, ceiling(values, None)?)))?;
        Some(Self { gflops, traffic, bandwidth, ceiling, is_measured: by_measurement.is_some(), left_out })
    }

    /// In FLOPs per byte. `None` without traffic.
    pub fn intensity(&self) -> Option<f64> {
        Some(self.gflops / self.traffic).filter(|intensity| intensity.is_finite())
    }

    /// The shares of the ceiling and of the bandwidth that it uses. The larger is that of the lower roof.
    fn shares(&self) -> [f64; 2] {
        [self.ceiling.map_or(0.0, |ceiling| self.gflops / ceiling), self.traffic / self.bandwidth]
    }

    pub fn side(&self) -> RoofSide {
        if self.shares()[0] > self.shares()[1] { RoofSide::Compute } else { RoofSide::Memory }
    }

    pub fn percent_of_roof(&self) -> f64 {
        100.0 * self.shares()[0].max(self.shares()[1])
    }
}

/// Each kind of operation takes its time at its own peak. `None` if a peak is unknown.
fn ceiling(values: KeyValues, measured: Option<&Roofline>) -> Option<Option<f64>> {
    let rate = |metric| values.get(metric).unwrap_or(0.0);
    let vector_operations: f64 = VECTOR.iter().map(|(metric, _)| rate(*metric)).sum();
    let vector = VECTOR.map(|(metric, column)| {
        (rate(KeyMetric::VectorFlops) * rate(metric) / vector_operations, KeyMetric::VectorFlops, column)
    });
    let matrix = MATRIX.map(|(metric, column)| (rate(metric), metric, column));
    let mut total = 0.0;
    let mut time = 0.0;
    for (rate, unit, column) in vector.into_iter().chain(matrix).filter(|(rate, ..)| *rate > 0.0) {
        let theoretical = values.table.peak(unit);
        let peak = match measured {
            // The benchmark counts both halves of a packed instruction, and the counters only one.
            Some(file) => file.peak(column).filter(|&peak| peak > 0.0)?.min(theoretical.unwrap_or(f64::INFINITY)),
            None => theoretical?,
        };
        total += rate;
        time += rate / peak;
    }
    Some((total > 0.0).then(|| total / time))
}
