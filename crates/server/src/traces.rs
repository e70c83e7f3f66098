//! Spans for OpenTelemetry: one for each operation, under the caller's own if it sends `traceparent`. They name tools and
//! outcomes, and hold no value. Without an exporter they cost nothing.

use std::collections::HashMap;

use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{SpanKind, Status, TraceContextExt, Tracer};
use opentelemetry::{Context, KeyValue, global};
use opentelemetry_sdk::propagation::TraceContextPropagator;
use trodden_agent::Report;

use crate::access::Caller;
use crate::fault::Result;
use crate::metrics::word;

pub const HEADER: &str = "traceparent";

pub fn in_span<T>(operation: &'static str, caller: &Caller, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let sent: HashMap<String, String> = caller.trace.iter().map(|own| (HEADER.to_owned(), own.clone())).collect();
    let (parent, tracer) = (TraceContextPropagator::new().extract(&sent), global::tracer("trodden"));
    let tenant = KeyValue::new("trodden.tenant", caller.memory.tenant_name().to_owned());
    let span = tracer
        .span_builder(operation)
        .with_kind(SpanKind::Server)
        .with_attributes([tenant])
        .start_with_context(&tracer, &parent);
    let context = parent.with_span(span);
    let ended = {
        let _current = context.clone().attach();
        work()
    };
    if let Err(fault) = &ended {
        context.span().set_status(Status::error(word(&fault.kind)));
    }
    context.span().end();
    ended
}

/// Adds a result to the span of the operation under way.
pub fn note(report: &Report) {
    let tools: Vec<&str> = report.tools.iter().map(|own| own.tool.as_str()).collect();
    let facts = [
        ("trodden.app", report.app.clone()),
        ("trodden.tool", tools.join("+")),
        ("trodden.outcome", word(&report.status)),
        ("trodden.stop", word(&report.stop.as_ref().map(|stop| stop.kind))),
        ("trodden.route", word(&report.route)),
        ("trodden.run", report.run.clone().unwrap_or_default()),
    ];
    let context = Context::current();
    context.span().set_attributes(
        facts.into_iter().filter(|(_, own)| !own.is_empty()).map(|(name, own)| KeyValue::new(name, own)),
    );
    if report.status != trodden_agent::Status::Done {
        context.span().set_status(Status::error(word(&report.status)));
    }
}
