//! What the profiler recorded, in columns, before the passes are joined.

pub mod ids;
pub mod launch;
pub mod recording;
pub mod records;
pub mod spans;
pub mod timestamp;
pub mod values;
