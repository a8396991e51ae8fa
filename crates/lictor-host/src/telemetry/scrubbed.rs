//! Takes secrets out of spans on their way to the collector.

use std::borrow::Cow;
use std::time::Duration;

use lictor_core::{Scrubber, Secrets};
use opentelemetry::trace::Status;
use opentelemetry::{Array, KeyValue, StringValue, Value};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::trace::{SpanData, SpanExporter};

/// Scrubs on the exporter's thread, where it costs a call nothing.
#[derive(Debug)]
pub(super) struct Scrubbed<E> {
    inner: E,
    secrets: Secrets,
}

impl<E> Scrubbed<E> {
    pub(super) fn new(inner: E, secrets: &Secrets) -> Self {
        Self { inner, secrets: secrets.clone() }
    }
}

impl<E: SpanExporter> SpanExporter for Scrubbed<E> {
    async fn export(&self, mut batch: Vec<SpanData>) -> OTelSdkResult {
        let scrubber = self.secrets.scrubber();
        batch.iter_mut().for_each(|span| scrub_span(span, &scrubber));
        self.inner.export(batch).await
    }

    fn shutdown_with_timeout(&self, timeout: Duration) -> OTelSdkResult {
        self.inner.shutdown_with_timeout(timeout)
    }

    fn force_flush(&self) -> OTelSdkResult {
        self.inner.force_flush()
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.inner.set_resource(resource);
    }
}

fn scrub_span(span: &mut SpanData, scrubber: &Scrubber) {
    scrub_text(&mut span.name, scrubber);
    scrub_attributes(&mut span.attributes, scrubber);
    if let Status::Error { description } = &mut span.status {
        scrub_text(description, scrubber);
    }
    for event in &mut span.events.events {
        scrub_text(&mut event.name, scrubber);
        scrub_attributes(&mut event.attributes, scrubber);
    }
    for link in &mut span.links.links {
        scrub_attributes(&mut link.attributes, scrubber);
    }
}

fn scrub_text(text: &mut Cow<'static, str>, scrubber: &Scrubber) {
    if let Cow::Owned(clean) = scrubber.text(text) {
        *text = clean.into();
    }
}

fn scrub_attributes(attributes: &mut [KeyValue], scrubber: &Scrubber) {
    let scrub = |text: &mut StringValue| {
        if let Cow::Owned(clean) = scrubber.text(text.as_str()) {
            *text = clean.into();
        }
    };
    for attribute in attributes {
        match &mut attribute.value {
            Value::String(text) => scrub(text),
            Value::Array(Array::String(texts)) => texts.iter_mut().for_each(scrub),
            _ => {}
        }
    }
}
