//! The last seconds of a run that has been called off.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// Enough to see the result of a write that is on its way, and less than a container is given to stop.
const GRACE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Hurry {
    pub flag: Arc<AtomicBool>,
    since: Option<Instant>,
}

impl Hurry {
    pub fn is_out_of_time(&mut self) -> bool {
        self.flag.load(Ordering::Relaxed) && self.since.get_or_insert_with(Instant::now).elapsed() > GRACE
    }
}
