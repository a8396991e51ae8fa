use lictor_policy::address::{AddressClass, class};
use lictor_policy::{Caller, Policy, Query, Rule};
use serde_json::Value;

use crate::{builder, capability, on, policy, summary, verdict};

#[test]
fn addresses_fall_in_their_classes() {
    use AddressClass::*;
    for (expected, addresses) in [
        (Public, "8.8.8.8 172.15.255.255 172.32.0.0 100.63.0.1 100.128.0.0 2606:4700::1"),
        (Public, "::ffff:8.8.8.8 64:ff9b::808:808 2002:808:808::1"),
        (Loopback, "127.0.0.1 127.255.0.9 ::1 ::ffff:127.0.0.1 ::127.0.0.1 2002:7f00:1::"),
        (Private, "10.0.0.1 172.16.0.0 172.31.255.255 192.168.1.1 fd00::1 fec0::1"),
        (Private, "64:ff9b::a00:1 64:ff9b:1::1 ::ffff:0:a00:1 2606:4700::5efe:a00:1"),
        (LinkLocal, "169.254.0.1 fe80::1 64:ff9b::a9fe:1"),
        (Shared, "100.64.0.0 100.127.255.255"),
        (Unspecified, "0.0.0.0 0.1.2.3 ::"),
        (Multicast, "224.0.0.1 ff02::1"),
        (Reserved, "255.255.255.255 192.0.0.8 198.18.0.1 203.0.113.1 2001::1 2001:db8::1 100::1"),
    ] {
        for address in addresses.split(' ') {
            assert_eq!(class(address.parse().unwrap()), expected, "{address}");
        }
        assert_eq!(expected.is_public(), expected == Public);
    }
}

fn when_resolved_private(policy: &Policy, wanted: &str) -> String {
    let (caller, wanted) = (Caller::new("coder"), capability(wanted));
    let query = Query::new(&caller, &wanted, &Value::Null, &Value::Null);
    summary(&policy.decide(&query.with_private(true)))
}

#[test]
fn a_wildcard_does_not_reach_a_private_address_even_by_asking() {
    let web = Rule::allow("web").actions(["http:*", "net:connect"]).resources(["**"]);
    let policy = builder([web]).ask_by_default(true).build().unwrap();
    assert_eq!(verdict(&policy, "http:read https://example.com/"), "allow web");
    for wanted in [
        "http:read http://127.0.0.1:8080/",
        "http:read http://localhost/",
        "http:read http://app.localhost/",
        "http:read http://[::1]/",
        "http:read http://LOCALHOST./",
        "http:read http://2130706433/",
        "http:read http://example.com@10.0.0.1/",
        "net:connect 10.0.0.1:5432",
    ] {
        assert_eq!(verdict(&policy, wanted), "permission_required", "{wanted}");
    }
    let resolved = when_resolved_private(&policy, "http:read https://example.com/");
    assert_eq!(resolved, "permission_required");
}

#[test]
fn only_the_pattern_that_matches_can_spell_an_address_out() {
    let policy = policy([
        on(Rule::allow("a-web"), "http:read **"),
        Rule::allow("dev").actions(["http:read"]).resources(["http://127.0.0.1:3000", "http://*"]),
        on(Rule::ask("local"), "http:read http://localhost:*"),
    ]);
    assert_eq!(verdict(&policy, "http:read http://127.0.0.1:3000/"), "allow dev");
    assert_eq!(verdict(&policy, "http:read http://127.0.0.1/"), "permission_required");
    assert_eq!(verdict(&policy, "http:read http://localhost:9/"), "ask local");
}

#[test]
fn other_rules_still_restrict_an_opened_network() {
    let policy = policy([
        on(Rule::allow("corp"), "http:* https://*.corp.example").private_network(true),
        on(Rule::ask("writes"), "http:write **"),
        on(Rule::deny("vault"), "http:* https://vault.corp.example"),
    ]);
    for (wanted, expected) in [
        ("http:read https://wiki.corp.example/", "allow corp"),
        ("http:write https://wiki.corp.example/", "ask writes"),
        ("http:write https://other.example/", "permission_required"),
        ("http:read https://vault.corp.example/", "permission_denied vault"),
    ] {
        assert_eq!(when_resolved_private(&policy, wanted), expected, "{wanted}");
    }
}
