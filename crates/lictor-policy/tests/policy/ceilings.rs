use lictor_policy::{Caller, Ceiling, Query, Rule};
use serde_json::{Value, json};

use crate::{capability, on, policy, summary};

#[test]
fn a_ceiling_admits_its_entries_and_nothing_else() {
    let ceiling = Ceiling::parse(["fs:* src/**", "proc:spawn git log **", "crm:* eu/*"]).unwrap();
    for wanted in ["fs:write src/a", "proc:spawn git log -1", "crm:edit eu/7"] {
        assert!(ceiling.admits(&capability(wanted)), "{wanted}");
        assert!(Ceiling::unlimited().admits(&capability(wanted)));
        assert!(!Ceiling::parse([""; 0]).unwrap().admits(&capability(wanted)));
    }
    for wanted in ["fs:write docs/a", "proc:spawn git push", "crm:edit us/7", "fsx:read src/a"] {
        assert!(!ceiling.admits(&capability(wanted)), "{wanted}");
    }
}

#[test]
fn an_exact_ceiling_has_no_wildcards() {
    let ceiling = Ceiling::exactly([capability("fs:read src/*")]);
    assert!(ceiling.admits(&capability("fs:read src/*")));
    assert!(!ceiling.admits(&capability("fs:read src/a")));
}

#[test]
fn a_bad_entry_is_pointed_out() {
    for (entry, fix) in
        [("fs:raed a", "fs:read"), ("fs:read", "fs:read src/**"), ("fs:* /etc", "absolute")]
    {
        let error = Ceiling::parse(["fs:read a", entry]).unwrap_err();
        assert_eq!(error.entry, Some(1));
        assert!(error.message.contains(fix), "{error}");
    }
}

#[test]
fn the_ceiling_is_checked_before_any_rule() {
    let policy = policy([on(Rule::deny("none"), "fs:* **")]);
    let caller = Caller::new("coder").narrow(&Ceiling::parse(["fs:read src/**"]).unwrap());
    let wanted = capability("fs:read docs/a");
    let decision = policy.decide(&Query::new(&caller, &wanted, &Value::Null, &Value::Null));
    assert_eq!(summary(&decision), "outside_ceiling");
}

#[test]
fn a_stored_caller_comes_back_no_wider() {
    let caller = Caller::new("coder")
        .narrow(&Ceiling::parse(["fs:* src/**"]).unwrap())
        .narrow(&Ceiling::exactly(["fs:read src/a", "fs:read b"].map(capability)))
        .in_run("r1")
        .under_mandate("m1", json!({"team": "web"}));
    let back: Caller = serde_json::from_value(json!(caller)).unwrap();
    assert_eq!((back.agent(), back.run(), back.mandate()), ("coder", Some("r1"), Some("m1")));
    assert_eq!(back.claims()["team"], "web");
    let admitted = ["fs:read src/a", "fs:read b", "fs:read src/c"]
        .map(|wanted| back.ceiling().admits(&capability(wanted)));
    assert_eq!(admitted, [true, false, false]);
    assert!(serde_json::from_value::<Caller>(json!({"agent": "coder"})).is_err());
}

#[test]
fn an_entry_that_reaches_beyond_a_ceiling_is_found() {
    let own = [
        "fs:read src/**",
        "fs:* out/*",
        "http:read https://*.example.com/v1/**",
        "proc:spawn git log **",
    ];
    let beyond =
        |entry| Ceiling::parse(own).unwrap().first_beyond(&Ceiling::parse([entry]).unwrap());
    let narrower = [
        "fs:read src/a/*.rs",
        "fs:write out/a",
        "http:read https://a.example.com/v1/x",
        "proc:spawn git log -3",
    ];
    for entry in own.into_iter().chain(narrower) {
        assert_eq!(beyond(entry), None);
    }
    for entry in [
        "fs:read **",
        "fs:* src/**",
        "fs:read out/**",
        "http:read https://example.org",
        "proc:spawn git **",
        "tool:call **",
    ] {
        assert_eq!(beyond(entry).as_deref(), Some(entry));
    }
}
