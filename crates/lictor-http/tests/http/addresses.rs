//! Lookups, address classes and the host's own listeners. Only loopback is ever dialled.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex};

use lictor_core::RefusalCode;
use lictor_http::{Client, Resolver};
use lictor_policy::Rule;

use crate::host::*;
use crate::mock::Mock;

/// Answers every name alike, and remembers what it was asked.
#[derive(Clone, Default)]
struct Names {
    answer: Arc<Mutex<Vec<IpAddr>>>,
    asked: Arc<Mutex<Vec<String>>>,
}

impl Names {
    fn answer(&self, addresses: &[&str]) {
        *self.answer.lock().unwrap() = addresses.iter().map(|text| text.parse().unwrap()).collect();
    }

    fn asked(&self) -> Vec<String> {
        self.asked.lock().unwrap().clone()
    }
}

impl Resolver for Names {
    async fn resolve(&self, name: &str) -> io::Result<Vec<IpAddr>> {
        self.asked.lock().unwrap().push(name.to_owned());
        Ok(self.answer.lock().unwrap().clone())
    }
}

fn shop(rule: Rule) -> Rule {
    rule.actions(["http:*"]).resources(["http://shop.test:*"])
}

fn url(host: &str, mock: &Mock) -> String {
    format!("http://{host}:{}/", mock.address.port())
}

#[tokio::test]
async fn a_name_that_leads_inside_needs_a_rule_that_says_so() {
    let (mock, names) = (Mock::ok().await, Names::default());
    let client = || Client::builder().resolver(names.clone());
    let host = Host::new([shop(Rule::allow("shop"))], client()).await;
    for inside in ["127.0.0.1", "::1", "::ffff:127.0.0.1", "0.0.0.0"] {
        names.answer(&[inside]);
        let code = refusal(host.get(&url("shop.test", &mock)).await);
        assert_eq!(code, RefusalCode::PermissionRequired, "{inside}");
    }
    assert_eq!(mock.connections(), 0);

    names.answer(&["127.0.0.1"]);
    let host = Host::new([shop(Rule::allow("shop")).private_network(true)], client()).await;
    host.get(&url("SHOP.test.", &mock)).await.unwrap();
    assert_eq!(mock.seen()[0].headers()["host"], format!("shop.test:{}", mock.address.port()));
    assert_eq!(names.asked(), ["shop.test"; 5], "one lookup a call");
}

#[tokio::test]
async fn a_refused_or_parked_call_looks_nothing_up() {
    let (mock, names) = (Mock::ok().await, Names::default());
    let host =
        Host::new([shop(Rule::ask("shop"))], Client::builder().resolver(names.clone())).await;
    assert_eq!(ending(host.get(&url("shop.test", &mock)).await), "pending_approval");
    assert_eq!(ending(host.get(&url("other.test", &mock)).await), "refused");
    assert_eq!(names.asked(), [""; 0]);
}

#[tokio::test]
async fn a_failed_or_endless_lookup_is_a_known_failure() {
    let mock = Mock::ok().await;
    let resolver = |name: String| async move {
        match &*name {
            "empty.test" => Ok(Vec::new()),
            "endless.test" => std::future::pending().await,
            _ => Err(io::Error::other("no such name")),
        }
    };
    let rule = Rule::allow("all").actions(["http:*"]).resources(["http://*.test:*"]);
    let host = Host::new([rule], Client::builder().resolver(resolver)).await;
    for name in ["empty.test", "endless.test", "missing.test"] {
        let sent = host.send(request("POST", &url(name, &mock), &[], "x")).await;
        assert_eq!(ending(sent), "lookup_failed", "{name}");
    }
}

#[tokio::test]
async fn a_pooled_connection_serves_only_the_address_that_was_checked() {
    let (mock, names) = (Mock::ok().await, Names::default());
    // The same port at another loopback address, held by this test and not listening.
    let neighbour = tokio::net::TcpSocket::new_v4().unwrap();
    neighbour.bind(SocketAddr::from(([127, 0, 0, 2], mock.address.port()))).unwrap();
    let rule = shop(Rule::allow("shop")).private_network(true);
    let host = Host::new([rule], Client::builder().resolver(names.clone())).await;

    names.answer(&["127.0.0.2", "127.0.0.1"]);
    assert_eq!(text(host.get(&url("shop.test", &mock)).await.unwrap()).await, "ok");
    names.answer(&["127.0.0.2"]);
    assert_eq!(ending(host.get(&url("shop.test", &mock)).await), "connect_failed");
    assert_eq!(mock.seen().len(), 1);
}

#[tokio::test]
async fn no_rule_opens_the_hosts_own_listener() {
    let (own, other, names) = (Mock::ok().await, Mock::ok().await, Names::default());
    names.answer(&["127.0.0.1"]);
    let anything = Rule::allow("all").actions(["http:*"]).resources(["**"]).private_network(true);
    for listener in [own.address, SocketAddr::from(([0, 0, 0, 0], own.address.port()))] {
        let client = Client::builder().resolver(names.clone()).protect(listener);
        let host = Host::new([anything.clone()], client).await;
        for spelling in
            ["127.0.0.1", "localhost", "0.0.0.0", "2130706433", "[::ffff:7f00:1]", "shop.test"]
        {
            let error = host.get(&url(spelling, &own)).await.unwrap_err();
            let rule = error.refusal().and_then(|refusal| refusal.rule.as_deref());
            assert_eq!(rule, Some("host-protection"), "{spelling}");
        }
        assert_eq!(host.get(&url("localhost", &other)).await.unwrap().status(), 200);
    }
    assert_eq!(own.connections(), 0);
}
