use lictor_core::Action;
use lictor_policy::{Caller, Ceiling, Decider, Decision, Effect, Policy, Query, Rule};
use serde_json::{Value, json};

use crate::{builder, capability, decide, on, only_ask, policy, verdict};

struct Always(Option<Effect>);

impl Decider for Always {
    fn decide(&self, _: &Query<'_>) -> Option<Effect> {
        self.0
    }
}

#[test]
fn deny_beats_ask_and_ask_beats_allow() {
    let policy = policy([
        on(Rule::allow("all"), "fs:* **").except(["vendor/**"]),
        on(Rule::ask("src"), "fs:write src/**"),
        on(Rule::ask("rust"), "fs:write **/*.rs"),
        on(Rule::deny("keys"), "fs:* **/*.pem").except(["**/public.pem"]),
        on(Rule::deny("testers"), "fs:* **").agents(["tester"]),
    ]);
    for (wanted, expected) in [
        ("fs:read src/a.rs", "allow all"),
        ("fs:write src/a.rs", "ask rust src"),
        ("fs:write src/a.pem", "permission_denied keys"),
        ("fs:read public.pem", "allow all"),
        ("fs:read vendor/a", "permission_required"),
        ("crm:edit a", "permission_required"),
    ] {
        assert_eq!(verdict(&policy, wanted), expected, "{wanted}");
    }
}

#[test]
fn a_refusal_says_why() {
    let policy = policy([on(Rule::deny("keys"), "fs:* *.pem").reason("Keys stay here.")]);
    let message = |wanted| match decide(&policy, wanted, &Value::Null) {
        Decision::Refuse(refusal) => refusal.message,
        other => panic!("{other:?}"),
    };
    assert_eq!(message("fs:read a.pem"), "rule \"keys\" denies fs:read on a.pem: Keys stay here.");
    assert!(message("fs:read b").contains("no rule allows fs:read on b"));
}

#[test]
fn asking_by_default_applies_only_where_no_rule_does() {
    let policy = builder([on(Rule::allow("a"), "fs:read a")]).ask_by_default(true).build().unwrap();
    assert_eq!(verdict(&policy, "fs:read a"), "allow a");
    assert_eq!(verdict(&policy, "fs:read b"), "ask default");
}

#[test]
fn a_pattern_serves_only_the_actions_that_it_fits() {
    let rule = Rule::allow("both").actions(["fs:read", "http:read", "crm:*"]);
    let rule = rule.resources(["docs/**", "https://docs.example"]);
    let policy = builder([rule]).action("crm:view").build().unwrap();
    for wanted in ["fs:read docs/a", "http:read https://docs.example/a", "crm:view docs/a"] {
        assert_eq!(verdict(&policy, wanted), "allow both");
    }
    assert_eq!(verdict(&policy, "http:read https://docs/a"), "permission_required");
}

#[test]
fn a_decider_stands_beside_the_rules() {
    let with = |effect| {
        let rules = [on(Rule::allow("a"), "fs:read a"), on(Rule::deny("d"), "fs:read d")];
        builder(rules).decider("own", Always(effect)).build().unwrap()
    };
    let allowing = with(Some(Effect::Allow));
    assert_eq!(verdict(&allowing, "fs:read b"), "allow own");
    assert_eq!(verdict(&allowing, "fs:read d"), "permission_denied d");
    assert_eq!(verdict(&allowing, "http:read http://localhost/"), "permission_required");
    assert_eq!(verdict(&with(Some(Effect::Deny)), "fs:read a"), "permission_denied own");
    assert_eq!(verdict(&with(None), "fs:read a"), "allow a");
    let ask = only_ask(&with(Some(Effect::Ask)), "fs:read a");
    assert_eq!((ask.rule.as_str(), ask.rememberable), ("own", false));
    assert!(!with(None).allows_unconditionally(&Caller::new("coder"), &capability("fs:read a")));
}

#[test]
fn an_explanation_lists_the_rules_that_apply_first() {
    let policy = policy([
        on(Rule::allow("all"), "fs:* **"),
        on(Rule::deny("big"), "fs:* **").when("args.size > 9"),
        on(Rule::ask("odd"), "fs:* **").when("facts.odd"),
        on(Rule::deny("other"), "fs:* b"),
    ]);
    let (caller, wanted, args) =
        (Caller::new("coder"), capability("fs:read a"), json!({"size": 1}));
    let (decision, reasons) = policy.explain(&Query::new(&caller, &wanted, &args, &Value::Null));
    assert_eq!(decision, decide(&policy, "fs:read a", &args));
    assert_eq!(
        json!(reasons),
        json!([
            {"rule": "odd", "effect": "ask", "applies": true, "when": "facts.odd",
             "condition": {"outcome": "unevaluable", "why": "No such key: odd"}},
            {"rule": "all", "effect": "allow", "applies": true},
            {"rule": "big", "effect": "deny", "applies": false, "when": "args.size > 9",
             "condition": {"outcome": "failed"}},
        ])
    );
}

#[test]
fn an_unconditional_allow_is_one_that_no_request_can_change() {
    let policy = policy([
        on(Rule::allow("src"), "fs:read src/**"),
        on(Rule::deny("big"), "fs:read src/data/**").when("has(args.size)"),
        on(Rule::allow("small"), "fs:read logs/**").when("!has(args.size)"),
        on(Rule::allow("own"), "fs:read home/*").when("resource == 'home/' + agent"),
    ]);
    let allowed = ["src/a", "home/coder", "src/data/a", "logs/a", "home/tester"].map(|path| {
        policy
            .allows_unconditionally(&Caller::new("coder"), &capability(&format!("fs:read {path}")))
    });
    assert_eq!(allowed, [true, true, false, false, false]);
}

#[test]
fn an_action_is_ruled_out_only_if_no_call_could_get_through() {
    let could = |policy: &Policy, caller: &Caller| policy.could_allow(caller, &Action::FS_WRITE);
    let (coder, tester) = (Caller::new("coder"), Caller::new("tester"));
    let small = on(Rule::allow("small"), "fs:* a").when("args.size < 9").agents(["coder"]);
    assert!(could(&policy([small.clone()]), &coder));
    assert!(!could(&policy([small.clone()]), &tester));
    let reader = coder.clone().narrow(&Ceiling::parse(["fs:read **"]).unwrap());
    assert!(!could(&policy([small]), &reader));

    let asking = |rule| builder([rule]).ask_by_default(true).build().unwrap();
    let never = on(Rule::deny("never"), "fs:write **");
    assert!(!could(&asking(never.clone()), &coder));
    assert!(could(&asking(never.clone().except(["a"])), &coder));
    assert!(could(&asking(never.when("args.size > 9")), &coder));
}

#[test]
fn the_hash_and_the_description_follow_what_was_written() {
    let rule = || on(Rule::allow("a"), "fs:read a");
    let hashes = [
        builder([rule()]),
        builder([rule().agents(["coder"])]),
        builder([rule()]).ask_by_default(true),
        builder([rule()]).decider("own", Always(None)),
    ]
    .map(|builder| builder.build().unwrap().hash());
    assert_eq!(std::collections::HashSet::from(hashes).len(), hashes.len());
    assert_eq!(
        policy([rule()]).describe()["rules"],
        json!([{"id": "a", "effect": "allow", "actions": ["fs:read"], "resources": ["a"]}])
    );
}
