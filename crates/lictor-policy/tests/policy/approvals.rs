use lictor_core::{Ask, Grant};
use lictor_policy::{Policy, Rule, grant_covers};
use serde_json::json;

use crate::{builder, capability, on, only_ask, policy};

fn writes() -> Rule {
    on(Rule::ask("writes"), "fs:* **")
}

fn ask_of(rule: Rule) -> Ask {
    only_ask(&policy([rule]), "fs:write a")
}

#[test]
fn a_condition_or_several_approvers_forbid_remembering_unless_the_rule_says() {
    assert!(ask_of(writes()).rememberable);
    assert!(ask_of(writes().approvers(["ann"])).rememberable);
    assert!(!ask_of(writes().approvers(["ann", "bo"])).rememberable);
    assert!(!ask_of(writes().when("args.size > 1")).rememberable);
    assert!(ask_of(writes().when("args.size > 1").remember(true)).rememberable);
    assert!(!ask_of(writes().remember(false)).rememberable);
}

#[test]
fn the_rule_as_it_now_stands_says_who_may_answer() {
    let ask = ask_of(writes().approvers(["ann"]));
    let edited = policy([writes().approvers(["bo"])]);
    assert!(edited.admits(&ask, "bo") && !edited.admits(&ask, "ann"));
    assert_eq!(edited.waiting_for(&ask), ["bo"]);

    let removed = policy([]);
    assert!(removed.admits(&ask, "ann") && !removed.admits(&ask, "bo"));
}

#[test]
fn only_declared_approvers_may_answer() {
    let policy = builder([writes()]).approvers(["bo", "ann"]).build().unwrap();
    let ask = only_ask(&policy, "fs:write a");
    assert_eq!(policy.waiting_for(&ask), ["ann", "bo"]);
    assert!(!policy.admits(&ask, "cy"));

    let without_ann = Policy::builder().approvers(["bo"]).build().unwrap();
    let for_ann = ask_of(writes().approvers(["ann"]));
    assert!(!without_ann.admits(&for_ann, "ann"));
    assert!(without_ann.waiting_for(&for_ann).is_empty());
}

#[test]
fn a_grant_is_bound_to_its_rule_actions_and_pattern() {
    let ask = ask_of(writes());
    let grant: Grant = serde_json::from_value(json!({
        "id": "g_1", "agent": "coder", "person": "ann", "call_id": "c_n3kq2m4x7f9d",
        "rule": ask.rule, "rule_hash": ask.rule_hash, "actions": ["fs:write"], "pattern": "src/**",
    }))
    .unwrap();
    let covers = |ask: &Ask, wanted| grant_covers(&grant, ask, &capability(wanted));
    assert!(covers(&ask, "fs:write src/a"));
    assert!(!covers(&ask, "fs:write docs/a"));
    assert!(!covers(&ask, "fs:read src/a"));
    assert!(!covers(&ask_of(writes().reason("Edited.")), "fs:write src/a"));
}
