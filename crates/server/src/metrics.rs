//! What a server says of its work: a line of log for each call, and counts for Prometheus. Neither has a task or any
//! text of a page, and only a tenant's own token gets the names of its tools.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use trodden_agent::Report;

use crate::access::Caller;
use crate::fault::{Fault, Kind};
use crate::sessions::lock;

pub const FORMAT: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
/// In seconds.
const BUCKETS: [f64; 8] = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0];

type Labels = Vec<(&'static str, String)>;

/// How often something has happened, and how long it took.
#[derive(Clone)]
struct Tally {
    count: Family<Labels, Counter>,
    seconds: Family<Labels, Histogram>,
}

#[derive(Default)]
pub struct Metrics {
    operations: Tally,
    /// The calls of tools: all of them without their names, and each tenant's with them.
    all_tools: Tally,
    tools: Mutex<BTreeMap<String, Tally>>,
}

impl Default for Tally {
    fn default() -> Self {
        Self { count: Family::default(), seconds: Family::new_with_constructor(|| Histogram::new(BUCKETS)) }
    }
}

impl Tally {
    fn add(&self, what: Labels, outcome: &[(&'static str, String)], time: Duration) {
        self.count.get_or_create(&[&what, outcome].concat()).inc();
        self.seconds.get_or_create(&what).observe(time.as_secs_f64());
    }
}

/// A word as JSON has it.
pub fn word(value: &impl serde::Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().to_owned()
}

impl Metrics {
    pub fn record(&self, operation: &'static str, caller: Option<&Caller>, fault: Option<&Fault>, time: Duration) {
        let status = fault.map_or(200, Fault::status);
        // Other faults may quote what was sent.
        let cause = fault.filter(|fault| fault.kind == Kind::Unavailable).map(|fault| fault.logged());
        let (tenant, token) =
            (caller.map(|caller| caller.memory.tenant_name()), caller.and_then(|caller| caller.token_id()));
        tracing::info!(operation, status, ms = time.as_micros() as f64 / 1000.0, tenant, token, cause);
        self.operations.add(vec![("operation", operation.to_owned())], &[("status", status.to_string())], time);
    }

    /// A result that is only repeated counts no second time.
    pub fn record_call(&self, caller: &Caller, report: &Report, time: Duration) {
        if report.repeated {
            return;
        }
        let outcome = [("outcome", word(&report.status)), ("stop", word(&report.stop.as_ref().map(|stop| stop.kind)))];
        let tools: Vec<&str> = report.tools.iter().map(|own| own.tool.as_str()).collect();
        // The encoder leaves a label's value as it is, and an app's name is anyone's text.
        let app = report.app.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
        let own = lock(&self.tools).entry(caller.memory.tenant_name().to_owned()).or_default().clone();
        own.add(vec![("app", app), ("tool", tools.join("+"))], &outcome, time);
        self.all_tools.add(vec![("app", String::new()), ("tool", String::new())], &outcome, time);
    }

    /// In [`FORMAT`], with these gauges: each a name, what it counts, and its value.
    pub fn text(&self, tenant: Option<&str>, gauges: &[(&str, &str, usize)]) -> String {
        let (mut registry, mut text) = (Registry::with_prefix("trodden"), String::new());
        let tools = tenant
            .map_or_else(|| self.all_tools.clone(), |own| lock(&self.tools).get(own).cloned().unwrap_or_default());
        registry.register("calls", "Calls by operation and status", self.operations.count.clone());
        registry.register("call_seconds", "How long calls took", self.operations.seconds.clone());
        registry.register("tool_calls", "Calls of tools by outcome and kind of stop", tools.count);
        registry.register("tool_seconds", "How long calls of tools took", tools.seconds);
        for &(name, help, value) in gauges {
            registry.register(name, help, ConstGauge::new(value as i64));
        }
        prometheus_client::encoding::text::encode(&mut text, &registry).expect("a string takes any text");
        text
    }
}
