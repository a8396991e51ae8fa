//! Variables go over the file, and flags over both.

use lictor_host::config::{Config, Source};

use crate::site::{Site, assert_has};

#[test]
fn a_flag_beats_a_variable_which_beats_the_file() {
    let site = Site::new().with("LICTOR_SERVER__LISTEN", "[::1]:2");
    let config = site.load("server = { listen = '127.0.0.1:1', drain = '7s' }").unwrap();
    assert_eq!((config.listen.port(), config.drain.as_secs()), (2, 7));
    let flagged = |listen: &str| {
        let source = Source { file: config.file.clone(), listen: Some(listen.into()) };
        Config::load_in(&source, &site.surroundings)
    };
    assert_eq!(flagged("127.0.0.1:3").unwrap().listen.port(), 3);
    assert_has(
        &flagged("nowhere").unwrap_err().to_string(),
        "--listen: server.listen: write an IP",
    );
}

#[test]
fn variables_set_numbers_lists_and_references() {
    let site = Site::new()
        .with("LICTOR_LIMITS__CONNECTIONS", "9")
        .with("LICTOR_LIMITS__BODY", "1MiB")
        .with("LICTOR_AGENTS__MY_BOT__TOKEN__FILE", "bot.token")
        .with("LICTOR_PEOPLE__OPS__ROLES", "[approver, auditor]")
        .with("LICTOR_STORE__DIR", "state");
    let file = site.write("etc/host.toml", "agents.My-Bot.token.env = 'BOT'");
    let config = site.load_named(file).unwrap();
    assert_eq!((config.limits.connections, config.limits.body), (9, 1 << 20));
    assert_eq!(config.agents.len(), 1);
    assert!(config.protected.contains(&site.project.join("bot.token")));
    assert!(config.people[0].person.has(lictor_core::Role::Auditor));
    assert_eq!(config.state_dir, site.project.join("state"));
}

#[test]
fn a_bad_variable_is_named() {
    for (name, value, fix) in [
        ("LICTOR_SERVER__LISTN", "x", "did you mean \"listen\"?"),
        ("LICTOR_SERVR__LISTEN", "x", "did you mean \"server\"?"),
        ("LICTOR_HTTP__TIMEOUT", "30", "not a duration"),
        ("LICTOR_WORKSPACE__ROOT", "gone", "is not a directory"),
        ("LICTOR_AGENTS__A__TOKEN", "hunter2", "{ env = \"NAME\" }"),
        ("LICTOR_RULES__0__EFFECT", "allow", "rules come from files only"),
        ("LICTOR_PROXY__LISTEN", "x", "write an IP address and a port"),
    ] {
        let complaint = Site::new().with(name, value).complaint("[http]\ntimeout = '1s'");
        assert_has(&complaint, &format!("the variable {name}: "));
        assert_has(&complaint, fix);
        assert!(!complaint.contains("hunter2"));
    }
}

#[test]
fn a_good_variable_is_not_blamed_for_the_file() {
    let site = Site::new().with("LICTOR_SERVER__DRAIN", "1s");
    assert_has(&site.complaint("[server]\nlisten = 1"), "host.toml:2: ");
}

#[test]
fn other_variables_trip_nothing() {
    let names = ["LICTOR_TOKEN", "LICTOR_URL", "LICTOR_CONFIG", "LICTOR_LOG", "LICTOR_MINE__KEY"];
    let site = names.iter().fold(Site::new(), |site, name| site.with(name, "info"));
    let config = site.with("LICTOR_SERVER__LISTEN", "").load_unnamed().unwrap();
    assert_eq!(config.warnings, ["the variable LICTOR_MINE__KEY is not a setting, and is ignored"]);
}

#[test]
fn the_standard_variables_stand_in_for_the_collectors_address() {
    let urls = |site: &Site, text| {
        let telemetry = site.load(text).unwrap().telemetry;
        [telemetry.traces, telemetry.metrics].map(|to| to.map_or(String::new(), |to| to.url.into()))
    };
    let named = "telemetry.otlp_endpoint = 'http://127.0.0.1:3/otlp/'";
    let site = Site::new()
        .with("OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:1")
        .with("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "http://127.0.0.1:2/own");
    assert_eq!(urls(&site, ""), ["http://127.0.0.1:2/own", "http://127.0.0.1:1/v1/metrics"]);
    assert_eq!(urls(&site, named)[0], "http://127.0.0.1:3/otlp/v1/traces");
    let site = site.with("OTEL_METRICS_EXPORTER", "none");
    assert_eq!(urls(&site, ""), ["http://127.0.0.1:2/own", ""]);
    assert_eq!(urls(&site.with("OTEL_SDK_DISABLED", "TRUE"), named), ["", ""]);

    let site = Site::new().with("OTEL_EXPORTER_OTLP_ENDPOINT", "collector:4317");
    assert_eq!(site.load_unnamed().unwrap().warnings.len(), 1);
}
