//! Log lines: their form, their filter, and what is kept out of them.

use lictor_core::Secrets;
use lictor_host::telemetry::Telemetry;
use serde_json::Value;
use tracing::dispatcher::with_default;

use crate::collector::Output;
use crate::site::{Site, assert_has};

async fn logged(site: Site, settings: &str, events: impl FnOnce(&Secrets)) -> String {
    let (secrets, output) = (Secrets::new(), Output::default());
    let config = site.load(settings).unwrap().telemetry;
    let (telemetry, subscriber) = Telemetry::new(&config, &secrets, output.clone()).unwrap();
    with_default(&subscriber, || events(&secrets));
    telemetry.shutdown().await;
    output.text()
}

#[tokio::test]
async fn json_lines_are_scrubbed_and_name_their_call() {
    let settings = "telemetry = { log_format = 'json', log_level = 'warn' }";
    let site =
        Site::new().with("OTEL_EXPORTER_OTLP_HEADERS", "authorization=Bearer%20collector-key");
    let text = logged(site, settings, |secrets| {
        let secret = "made\"up-secret";
        secrets.hide("a test", secret.as_bytes());
        let _call = tracing::info_span!("call", id = "c_1", secret).entered();
        tracing::info!("too quiet");
        tracing::warn!(key = "collector-key", "saw {secret}");
    });
    let line: Value = serde_json::from_str(&text.await).unwrap();
    assert_eq!([&line["level"], &line["message"]], ["WARN", "saw [redacted]"]);
    assert_eq!([&line["key"], &line["span"]["secret"]], ["[redacted]"; 2]);
    assert_eq!(line["span"]["id"], "c_1");
}

#[tokio::test]
async fn text_lines_are_scrubbed_and_plain_on_request() {
    let text = logged(Site::new().with("NO_COLOR", "1"), "", |secrets| {
        secrets.hide_token("a test", b"made-up-token");
        tracing::info!(header = ?"Bearer made-up-token", "seen");
    });
    let text = text.await;
    assert_has(&text, "INFO host::logs: seen header=\"Bearer [redacted]\"\n");
    assert!(!text.contains('\u{1b}'));
}

#[tokio::test]
async fn variables_filter_over_the_configured_level() {
    let events = |_: &Secrets| {
        tracing::debug!(target: "lictor_fs", "one");
        tracing::debug!(target: "hyper", "two");
        tracing::info!(target: "lictor_http", "three");
    };
    for (variables, level, wanted) in [
        (&[][..], "info", &["three"][..]),
        (&[], "debug", &["one", "three"]),
        (&[("RUST_LOG", "debug")], "warn", &["one", "two", "three"]),
        (&[("RUST_LOG", "debug"), ("LICTOR_LOG", "lictor_fs=debug")], "info", &["one", "three"]),
        (&[("LICTOR_LOG", "lictor=off")], "debug", &[]),
        (&[("LICTOR_LOG", "a=b=c")], "info", &["three"]),
    ] {
        let site = variables.iter().fold(Site::new(), |site, (name, value)| site.with(name, value));
        let text = logged(site, &format!("telemetry.log_level = '{level}'"), events).await;
        let messages = Vec::from_iter(text.lines().filter_map(|line| line.rsplit(' ').next()));
        assert_eq!(messages, wanted, "{variables:?} over {level}");
    }
}

#[tokio::test]
#[expect(clippy::await_holding_lock, reason = "the lock is what blocks the output")]
async fn a_blocked_output_loses_lines_and_holds_up_nothing() {
    let (config, output) = (Site::new().load("").unwrap().telemetry, Output::default());
    let (telemetry, subscriber) = Telemetry::new(&config, &Secrets::new(), output.clone()).unwrap();
    let _blocked = output.0.lock().unwrap();
    with_default(&subscriber, || (0..10_000).for_each(|_| tracing::info!("a line")));
    let metrics = telemetry.prometheus();
    let dropped = metrics.lines().find_map(|line| line.strip_prefix("lictor_logs_dropped_total "));
    assert!(dropped.unwrap().parse::<u32>().unwrap() > 1000, "{metrics}");
    telemetry.shutdown().await;
}
