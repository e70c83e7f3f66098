//! What a server says of its work: a line of log for each call, and counts for Prometheus. Neither has a task or any
//! text of a page, and the counts name no tenant.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use crate::access::Caller;
use crate::fault::{Fault, Kind};

pub const FORMAT: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
/// In seconds.
const BUCKETS: [f64; 8] = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0];

type Labels = Vec<(&'static str, String)>;

pub struct Metrics {
    calls: Family<Labels, Counter>,
    seconds: Family<Labels, Histogram>,
}

impl Default for Metrics {
    fn default() -> Self {
        Self { calls: Family::default(), seconds: Family::new_with_constructor(|| Histogram::new(BUCKETS)) }
    }
}

impl Metrics {
    pub fn record(&self, operation: &'static str, caller: Option<&Caller>, fault: Option<&Fault>, time: Duration) {
        let status = fault.map_or(200, Fault::status);
        // Other faults may quote what was sent.
        let cause = fault.filter(|fault| fault.kind == Kind::Unavailable).map(|fault| fault.logged());
        let (tenant, token) =
            (caller.map(|caller| caller.memory.tenant_name()), caller.and_then(|caller| caller.token.as_deref()));
        tracing::info!(operation, status, ms = time.as_micros() as f64 / 1000.0, tenant, token, cause);
        let operation = ("operation", operation.to_owned());
        self.calls.get_or_create(&vec![operation.clone(), ("status", status.to_string())]).inc();
        self.seconds.get_or_create(&vec![operation]).observe(time.as_secs_f64());
    }

    /// In [`FORMAT`], with these gauges: each a name, what it counts, and its value.
    pub fn text(&self, gauges: &[(&str, &str, usize)]) -> String {
        let (mut registry, mut text) = (Registry::with_prefix("trodden"), String::new());
        registry.register("calls", "Calls by operation and status", self.calls.clone());
        registry.register("call_seconds", "How long calls took", self.seconds.clone());
        for &(name, help, value) in gauges {
            registry.register(name, help, ConstGauge::new(value as i64));
        }
        prometheus_client::encoding::text::encode(&mut text, &registry).expect("a string takes any text");
        text
    }
}
