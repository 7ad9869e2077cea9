//! How long work tells its caller how far it is.

use std::sync::Arc;

/// Is told of each amount of work that is done.
pub type Meter = Arc<dyn Fn(u64) + Send + Sync>;

/// How a stage may use the machine.
#[derive(Clone, Copy)]
pub struct Parallelism {
    pub threads: usize,
    /// Makes a meter from a label and the total amount of work.
    pub meter: Option<fn(String, u64) -> Meter>,
}

#[derive(Clone, Default)]
pub struct Progress(Option<Meter>);

impl Progress {
    pub fn new(parallelism: Parallelism, label: String, total: u64) -> Self {
        Self(parallelism.meter.map(|make| make(label, total)))
    }

    pub fn advance(&self, amount: u64) {
        if let Some(meter) = &self.0 {
            meter(amount);
        }
    }
}
