//! What a server says of its work: a line of log for each call, and counts for Prometheus. Neither has a task or any
//! text of a page, and the counts name no tenant.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Mutex;
use std::time::Duration;

use crate::access::Caller;
use crate::fault::{Fault, Kind};
use crate::sessions::lock;

/// In seconds.
const BUCKETS: [f64; 9] = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0, f64::INFINITY];

/// By operation.
#[derive(Default)]
pub struct Metrics(Mutex<BTreeMap<&'static str, Tally>>);

#[derive(Default)]
struct Tally {
    statuses: BTreeMap<u16, u64>,
    within: [u64; BUCKETS.len()],
    seconds: f64,
}

impl Metrics {
    pub fn record(&self, operation: &'static str, caller: Option<&Caller>, fault: Option<&Fault>, time: Duration) {
        let status = fault.map_or(200, Fault::status);
        // Other faults may quote what was sent.
        let cause = fault.filter(|fault| fault.kind == Kind::Unavailable).map(|fault| fault.error.as_str());
        let (tenant, token) =
            (caller.map(|caller| caller.memory.tenant_name()), caller.and_then(|caller| caller.token.as_deref()));
        tracing::info!(operation, status, ms = time.as_micros() as f64 / 1000.0, tenant, token, cause);
        let mut tallies = lock(&self.0);
        let tally = tallies.entry(operation).or_default();
        *tally.statuses.entry(status).or_default() += 1;
        tally.seconds += time.as_secs_f64();
        tally
            .within
            .iter_mut()
            .zip(BUCKETS)
            .for_each(|(count, bound)| *count += u64::from(time.as_secs_f64() <= bound));
    }

    /// Prometheus's text format, with these gauges.
    pub fn text(&self, gauges: &[(&str, usize)]) -> String {
        let (mut calls, mut times) =
            ("# TYPE trodden_calls_total counter\n".to_owned(), "# TYPE trodden_call_seconds histogram\n".to_owned());
        for (operation, Tally { statuses, within, seconds }) in lock(&self.0).iter() {
            let label = format!("operation=\"{operation}\"");
            for (status, count) in statuses {
                let _ = writeln!(calls, "trodden_calls_total{{{label},status=\"{status}\"}} {count}");
            }
            for (count, bound) in within.iter().zip(BUCKETS) {
                let _ = writeln!(
                    times,
                    "trodden_call_seconds_bucket{{{label},le=\"{}\"}} {count}",
                    bound.to_string().replace("inf", "+Inf")
                );
            }
            let _ = writeln!(
                times,
                "trodden_call_seconds_sum{{{label}}} {seconds}\ntrodden_call_seconds_count{{{label}}} {}",
                within[BUCKETS.len() - 1]
            );
        }
        let gauges =
            gauges.iter().map(|(name, value)| format!("# TYPE trodden_{name} gauge\ntrodden_{name} {value}\n"));
        calls + &times + &gauges.collect::<String>()
    }
}
