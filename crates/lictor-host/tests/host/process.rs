//! What only a process of its own can show: the globals, the real environment, standard error.

use std::process::Stdio;

use http::StatusCode;
use lictor_core::Secrets;
use lictor_host::config::{Config, Source};
use lictor_host::telemetry;
use tokio::process::Command;

use crate::collector::Collector;
use crate::site::Site;

const AS_HOST: &str = "RUN_AS_HOST";

/// In a child, plays a short-lived host and says so.
async fn played_the_host() -> bool {
    if std::env::var_os(AS_HOST).is_none() {
        return false;
    }
    let config = Config::load(&Source::default()).unwrap();
    let telemetry = telemetry::init(&config.telemetry, &Secrets::new()).unwrap();
    opentelemetry::global::meter("lictor").u64_counter("lictor.calls").build().add(1, &[]);
    for _ in 0..20 {
        tracing::info_span!("lictor.call").in_scope(|| tracing::info!("working"));
    }
    telemetry.shutdown().await;
    true
}

/// Runs the calling test again, as the host.
fn host(test: &str, site: &Site, collector: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", &format!("process::{test}")]).current_dir(&site.project);
    command.env_clear().env(AS_HOST, "1").env("HOME", &site.home).stdout(Stdio::null());
    command.env("OTEL_EXPORTER_OTLP_ENDPOINT", collector).kill_on_drop(true);
    command
}

#[tokio::test]
async fn standard_variables_work_with_stderr_closed() {
    if played_the_host().await {
        return;
    }
    let (site, collector) = (Site::new(), Collector::start(Some(StatusCode::OK)).await);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut host = host("standard_variables_work_with_stderr_closed", &site, &collector.url);
    host.env("OTEL_SERVICE_NAME", "gate").env("OTEL_RESOURCE_ATTRIBUTES", "team=payments");
    host.env("OTEL_EXPORTER_OTLP_HEADERS", "x-key=made%20up").stderr(writer);
    assert!(host.status().await.unwrap().success());
    assert_eq!(collector.spans().len(), 20);
    assert_eq!([collector.sender("service.name"), collector.sender("team")], ["gate", "payments"]);
    assert!(collector.headers().iter().all(|headers| headers["x-key"] == "made up"));
    assert!(collector.headers().iter().all(|headers| headers.contains_key("content-length")));
    assert!(collector.metrics().iter().any(|metric| metric.name == "lictor.calls"));
}

#[tokio::test]
async fn the_sampler_is_the_standard_variables() {
    if played_the_host().await {
        return;
    }
    let (site, collector) = (Site::new(), Collector::start(Some(StatusCode::OK)).await);
    let mut host = host("the_sampler_is_the_standard_variables", &site, &collector.url);
    assert!(host.env("OTEL_TRACES_SAMPLER", "always_off").output().await.unwrap().status.success());
    assert!(collector.spans().is_empty() && !collector.metrics().is_empty());
}

#[tokio::test]
async fn a_failing_collector_is_reported_once_a_signal() {
    if played_the_host().await {
        return;
    }
    let (site, collector) = (Site::new(), Collector::start(Some(StatusCode::FORBIDDEN)).await);
    let mut host = host("a_failing_collector_is_reported_once_a_signal", &site, &collector.url);
    let output = host.env("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "1").output().await.unwrap();
    let logs = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && collector.headers().len() > 2);
    assert_eq!(logs.matches("403 Forbidden").count(), 2, "{logs}");
    assert_eq!(logs.matches("working").count(), 20, "{logs}");
    assert!(!logs.contains('\u{1b}'));
}
