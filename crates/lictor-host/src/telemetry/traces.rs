//! Which spans become part of a trace, and where they go.

use lictor_core::{BoxError, Secrets};
use opentelemetry::trace::noop::NoopTracer;
use opentelemetry::trace::{Tracer, TracerProvider};
use opentelemetry_otlp::SpanExporter;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing::level_filters::LevelFilter;
use tracing::subscriber::Interest;
use tracing::{Level, Metadata};
use tracing_opentelemetry::OpenTelemetryLayer;
use tracing_subscriber::filter::{DynFilterFn, filter_fn};
use tracing_subscriber::layer::Context;
use tracing_subscriber::{Layer, Registry};

use super::collector;
use super::request::{CONTINUED, FRESH};
use super::scrubbed::Scrubbed;
use crate::config::TelemetryConfig;

/// The SDK reads the sampler, the batch's size and its interval from the standard variables.
pub(super) fn start(
    config: &TelemetryConfig,
    secrets: &Secrets,
) -> Result<Option<SdkTracerProvider>, BoxError> {
    let Some(target) = &config.traces else { return Ok(None) };
    let exporter = collector::aim(SpanExporter::builder().with_http(), target, config)?.build()?;
    let builder = SdkTracerProvider::builder().with_resource(super::resource());
    Ok(Some(builder.with_batch_exporter(Scrubbed::new(exporter, secrets)).build()))
}

/// What is traced does not depend on the log level.
pub(super) fn layer(
    provider: Option<&SdkTracerProvider>,
) -> Box<dyn Layer<Registry> + Send + Sync> {
    let Some(provider) = provider else { return pass_through() };
    let traced = filter_fn(is_traced).with_max_level_hint(LevelFilter::DEBUG);
    bridge(provider.tracer("lictor")).with_filter(traced).boxed()
}

/// With no collector, carries a caller's trace to outgoing requests, and touches no other call.
fn pass_through() -> Box<dyn Layer<Registry> + Send + Sync> {
    // `lookup_current` finds only spans that this filter let in.
    let carries = |site: &Metadata<'_>, context: &Context<'_, Registry>| {
        site.target() == CONTINUED || (may_carry(site) && context.lookup_current().is_some())
    };
    let interest = |site| if may_carry(site) { Interest::sometimes() } else { Interest::never() };
    let filter = DynFilterFn::new(carries).with_callsite_filter(interest);
    bridge(NoopTracer::new()).with_filter(filter.with_max_level_hint(LevelFilter::DEBUG)).boxed()
}

fn is_traced(site: &Metadata<'_>) -> bool {
    let is_rmcp = site.target().starts_with("rmcp");
    (*site.level() <= Level::INFO && !is_rmcp) || [FRESH, CONTINUED].contains(&site.target())
}

fn may_carry(site: &Metadata<'_>) -> bool {
    site.is_span() && site.target() != FRESH && is_traced(site)
}

fn bridge<T>(tracer: T) -> OpenTelemetryLayer<Registry, T>
where
    T: Tracer<Span: Send + Sync> + 'static,
{
    OpenTelemetryLayer::new(tracer)
        .with_location(false)
        .with_target(false)
        .with_threads(false)
        .with_tracked_inactivity(false)
}
