//! Warnings about the description of a GPU.

use std::fmt;
use std::fmt::Display;

use strum::IntoStaticStr;

use crate::gpu::spec::Spec;
use crate::util::escape::printable;

#[derive(Debug, Clone, PartialEq, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum GpuWarning {
    MemoryClock {
        recorded: f64,
        right: Option<f64>,
    },
    OtherGpu {
        named: &'static str,
        recorded: String,
    },
    /// Without `repairs`, it could not be repaired.
    TooFewXcds {
        gpu: String,
        cus: f64,
        xcds: f64,
        repairs: Vec<(Spec, f64)>,
    },
}

impl Display for GpuWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OtherGpu { named, recorded } => {
                write!(f, "--gpu {named} is not used, as the workload says that it ran on {}", printable(recorded))
            }
            Self::MemoryClock { recorded, right } => {
                write!(f, "max_mclk is {recorded}, which is the shader clock; ")?;
                match right {
                    Some(right) => write!(f, "using this chip's {right} (--keep-sysinfo keeps it as it is)"),
                    None => f.write_str("memory peaks are blank until you pass --specs-correction max_mclk:MHZ"),
                }
            }
            Self::TooFewXcds { gpu, cus, xcds, repairs } => {
                write!(
                    f,
                    "the description of this {} is impossible, with {cus} CUs and num_xcd {xcds}; ",
                    printable(gpu)
                )?;
                if repairs.is_empty() {
                    return f.write_str(
                        "the metrics that need it are blank until you pass --specs-correction 'num_xcd:N,total_l2_chan:M'",
                    );
                }
                let changes: Vec<String> = repairs.iter().map(|(spec, value)| format!("{spec} {value}")).collect();
                write!(f, "using {} (--keep-sysinfo keeps it as it is)", changes.join(" and "))
            }
        }
    }
}
