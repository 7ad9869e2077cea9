//! The built-in metric set, compiled in.

macro_rules! embed {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_bytes!(concat!("../analysis_configs/", $path)))),*]
    };
}

/// Paths within the config folder, and contents.
pub const FILES: &[(&str, &[u8])] = embed![
    "gfx908/0200_speed_of_light.yaml",
    "gfx908/0700_launch_and_timing.yaml",
    "gfx908/1000_instruction_mix.yaml",
    "gfx908/1200_lds.yaml",
    "gfx908/1700_memory_traffic.yaml",
    "gfx908/config_delta/gfx90a_diff.yaml",
    "gfx90a/config_delta/gfx942_diff.yaml",
    "gfx942/config_delta/gfx950_diff.yaml",
];
