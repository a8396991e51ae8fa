//! The actions on upstream MCP servers, and which of their resources a caller could be given.

use lictor_core::Capability;
use lictor_policy::{Caller, Ceiling, Effect, Policy, Query, Rule};
use serde_json::Value;

fn reading(rules: [Rule; 2]) -> impl Fn(&str) -> bool {
    let rules = rules.into_iter().map(|rule| rule.actions(["resource:read"]));
    let policy = rules.fold(Policy::builder(), |all, rule| all.rule(rule)).build().unwrap();
    move |resource| {
        let (caller, capability) =
            (Caller::new("coder"), Capability::new("resource:read", resource));
        let query = Query::new(&caller, &capability, &Value::Null, &Value::Null);
        policy.decide(&query).effect() == Effect::Allow
    }
}

#[test]
fn no_spelling_of_a_uri_gets_round_a_deny() {
    let allows = reading([
        Rule::allow("all").resources(["*/**"]),
        Rule::deny("pay").resources(["wiki/file:///hr/Pay.txt", "wiki/**/*.pem"]),
    ]);
    assert!(allows("wiki/file:///hr/holidays.txt"));
    assert!(allows("other/file:///hr/Pay.txt"));
    assert!(allows("other/file:///a/../b"));
    for uri in [
        "file:///hr/Pay.txt",
        "FILE:///HR/pay.txt",
        "file:///hr//./Pay.txt/",
        "file:///hr/%50ay.txt",
        "file:///hr%2FPay.txt",
        "file:///hr\\Pay.txt",
        "file:///hr/Pay.txt?x=1",
        "file:///hr/Pay.txt#top",
        "file:///hr/Pay.txt ",
        "file:///hr/Pa\ty.txt",
        "file://localhost/hr/Pay.txt",
        "file:hr/Pay.txt",
        "file:///docs/../hr/Pay.txt",
        "file:///docs/%252e%252e/hr/Pay.txt",
        "keys://site/tls.PEM",
    ] {
        assert!(!allows(&format!("wiki/{uri}")), "{uri}");
    }
}

#[test]
fn no_spelling_of_a_uri_stretches_an_allow() {
    let allows = reading([
        Rule::allow("docs").resources(["wiki/file:///Docs/*.md"]),
        Rule::allow("rows").resources(["wiki/db://orders?id=*"]),
    ]);
    assert!(allows("wiki/file:///Docs/Read%20me.md"));
    assert!(allows("wiki/db://orders?id=7"));
    for uri in ["file:///Docs/key.pem?.md", "file:///Docs/..%2Fa.md", "file:///docs/a.md"] {
        assert!(!allows(&format!("wiki/{uri}")), "{uri}");
    }
}

#[test]
fn a_pattern_without_its_upstream_is_an_error() {
    let rule = Rule::allow("docs").actions(["resource:read"]).resources(["file:///docs/**"]);
    let error = Policy::builder().rule(rule).build().unwrap_err();
    assert!(error.message.contains("UPSTREAM/file:///docs/**"), "{error}");
}

#[test]
fn a_resource_could_be_allowed_unless_no_arguments_would_do() {
    let rules = [
        Rule::allow("small").resources(["shop/refund"]).when("args.amount < 5"),
        Rule::deny("large").resources(["shop/refund"]).when("args.amount > 500"),
        Rule::ask("orders").resources(["shop/order*"]),
        Rule::deny("never").resources(["shop/order_all"]),
        Rule::allow("theirs").resources(["shop/stock"]).when("agent == 'clerk'"),
    ];
    let rules = rules.into_iter().map(|rule| rule.actions(["tool:call"]));
    let policy = rules.fold(Policy::builder(), |all, rule| all.rule(rule)).build().unwrap();
    let could =
        |caller: &Caller, tool| policy.could_allow_on(caller, &Capability::new("tool:call", tool));

    let coder = Caller::new("coder");
    assert!(could(&coder, "shop/refund") && could(&coder, "shop/order"));
    for tool in ["shop/order_all", "shop/stock", "shop/other"] {
        assert!(!could(&coder, tool), "{tool}");
    }
    let narrow = coder.narrow(&Ceiling::parse(["tool:call shop/order"]).unwrap());
    assert!(could(&narrow, "shop/order") && !could(&narrow, "shop/refund"));
}
