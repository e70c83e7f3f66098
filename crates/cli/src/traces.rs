//! Exporting a server's spans, where OpenTelemetry's own variables name a collector.

use opentelemetry_otlp::SpanExporter;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::SdkTracerProvider;

use crate::failure::{Failure, Result};

/// Dropping it sends the last spans.
pub struct Export(SdkTracerProvider);

pub fn export() -> Result<Option<Export>> {
    let is_set = |name: &str| std::env::var(name).is_ok_and(|own| !own.is_empty());
    let is_off = std::env::var("OTEL_SDK_DISABLED").is_ok_and(|own| own.eq_ignore_ascii_case("true"));
    if is_off || !is_set("OTEL_EXPORTER_OTLP_ENDPOINT") && !is_set("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") {
        return Ok(None);
    }
    let unusable = |error| {
        Failure::new(format!("traces can't be exported: {error}"), "name a collector that takes OTLP as http/protobuf")
    };
    let exporter = SpanExporter::builder().with_http().build().map_err(unusable)?;
    let resource = if is_set("OTEL_SERVICE_NAME") {
        Resource::builder()
    } else {
        Resource::builder().with_service_name("trodden")
    };
    let provider = SdkTracerProvider::builder().with_batch_exporter(exporter).with_resource(resource.build()).build();
    opentelemetry::global::set_tracer_provider(provider.clone());
    Ok(Some(Export(provider)))
}

impl Drop for Export {
    fn drop(&mut self) {
        let _ = self.0.shutdown();
    }
}
