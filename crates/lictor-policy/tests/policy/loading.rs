use lictor_core::Unit;
use lictor_policy::{Budget, Policy, PolicyPart, Rule};

use crate::{builder, on};

fn files() -> Rule {
    on(Rule::ask("r"), "fs:read src/**")
}

/// Loads `rule` after a sound one, and checks where the error points and what it says.
#[track_caller]
fn assert_refused(rule: Rule, field: &str, item: Option<usize>, says: &str) {
    let builder = builder([on(Rule::allow("sound"), "fs:read a"), rule]);
    let error = builder.agents(["coder"]).approvers(["ops"]).build().unwrap_err();
    assert_eq!((error.part, error.index), (PolicyPart::Rule, 1));
    assert_eq!((error.field, error.item), (field, item), "{error}");
    assert!(error.message.contains(says), "{error}");
}

#[test]
fn an_unknown_name_is_answered_with_the_nearest() {
    assert_refused(files().actions(["fs:read", "fs:wirte"]), "actions", Some(1), "\"fs:write\"?");
    assert_refused(files().actions(["fs"]), "actions", Some(0), "\"fs:*\"?");
    assert_refused(files().actions(["crm:*"]), "actions", Some(0), "not an action");
    assert_refused(files().agents(["codr"]), "agents", Some(0), "\"coder\"?");
    assert_refused(files().agents(["*"]), "agents", Some(0), "leave the list out");
    assert_refused(files().approvers(["ops", "opz"]), "approvers", Some(1), "\"ops\"?");
}

#[test]
fn a_rule_that_selects_nothing_is_refused() {
    const NONE: [&str; 0] = [];
    assert_refused(files().actions(NONE), "actions", None, "none");
    assert_refused(Rule::deny("r").actions(["fs:*"]), "resources", None, "none");
    assert_refused(files().resources(NONE), "resources", None, "empty");
    assert_refused(files().agents(NONE), "agents", None, "empty");
    assert_refused(files().approvers(NONE), "approvers", None, "empty");
    assert_refused(files().resources(["a", "https://b.example"]), "resources", Some(1), "URL");
    assert_refused(files().except(["/etc"]), "except", Some(0), "absolute");
    assert_refused(files().actions(["fs:read", "http:*"]), "actions", Some(1), "no resource");
    assert!(builder([files().except(NONE)]).build().is_ok());
}

#[test]
fn an_exception_may_not_swallow_the_rule() {
    for (entry, except, swallows) in [
        ("fs:read src/**", "**", true),
        ("fs:read src/a/*.rs", "src/**", true),
        ("fs:read src/**/*.rs", "**/*.rs", true),
        ("fs:read src/**", "src/*", false),
        ("fs:read src/*", "src/*.rs", false),
        ("http:read https://a.b.example/v1/**", "https://*.b.example", true),
        ("http:read https://*.b.example", "https://a.b.example", false),
        ("proc:spawn git push **", "git **", true),
    ] {
        let loaded = builder([on(Rule::allow("r"), entry).except([except])]).build();
        assert_eq!(loaded.err().map(|error| error.field), swallows.then_some("except"), "{entry}");
    }
}

#[test]
fn a_condition_that_cannot_work_is_refused() {
    for (when, says) in [
        (" ", "empty"),
        ("args.size >", "does not parse"),
        ("args.size = 1", "column"),
        ("arg.size > 1", "\"args\"?"),
        ("agent == coder", "in quotes"),
        ("agent.name == 'a'", "is a string"),
        ("resource.startswith('a')", "\"startsWith\"?"),
        ("startsWith(resource, 'a')", "x.startsWith(y)"),
        ("resource.matches('(')", "unclosed group"),
        ("args.sise > 1", "\"size\"?"),
        ("has(args.method)", "args.method"),
        ("args['method'] == 'GET'", "args.method"),
        ("args.operation == 'delete_file'", "the operations are read, write"),
        ("args.operation in ['read', 'Delete']", "is never \"Delete\""),
        ("1 > 2", "false for every call"),
        ("args.size > 1 && false", "false for every call"),
        ("agent == 'codr'", "false for every call"),
        ("action == 'fs:write' && args.size > 1", "false for every call"),
        ("1 / 0 == 1", "never be evaluated"),
        ("'yes'", "not true or false"),
        ("args.size + 1", "not true or false"),
        ("Order{id: 1} == args.size", "message"),
        (&" true".repeat(900), "4096 bytes"),
    ] {
        assert_refused(files().when(when), "when", None, says);
    }
}

#[test]
fn a_setting_that_would_do_nothing_is_refused() {
    let allow = on(Rule::allow("r"), "fs:read a");
    assert_refused(allow.clone().approvers(["ops"]), "approvers", None, "asks");
    assert_refused(allow.clone().remember(false), "remember", None, "asks");
    assert_refused(allow.private_network(true), "private_network", None, "network");
    let deny = on(Rule::deny("r"), "http:* **").private_network(true);
    assert_refused(deny, "private_network", None, "already");
    let range = on(Rule::allow("r"), "http:* http://10.0.*.*");
    assert_refused(range.clone(), "resources", Some(0), "private_network = true");
    assert!(builder([range.private_network(true)]).build().is_ok());
}

#[test]
fn an_id_names_one_thing() {
    for (id, says) in
        [("sound", "twice"), ("default", "host's own"), ("host-protection", "own"), ("", "short")]
    {
        assert_refused(on(Rule::deny(id), "fs:read a"), "id", None, says);
    }
}

#[test]
fn budgets_and_own_actions_are_checked_too() {
    let budget = |limit: &str| Budget::new("b", Unit::CALLS, limit.parse().unwrap());
    let fault = |second: Budget| {
        let first = Budget::new("first", Unit::CALLS, 0.into()).actions(["fs:*"]);
        let error = Policy::builder().budget(first).budget(second).build().unwrap_err();
        assert_eq!((error.part, error.index, error.id.as_str()), (PolicyPart::Budget, 1, "b"));
        error.field
    };
    assert_eq!(fault(budget("-1").actions(["fs:*"])), "limit");
    assert_eq!(fault(budget("0.5").actions(["fs:*"])), "limit");
    assert_eq!(fault(budget("1")), "actions");
    assert_eq!(fault(budget("1").actions(["fs:*"]).resources(["../a"])), "resources");

    for name in ["refund", "fs:chmod", "crm:*", "crm:a b"] {
        assert_eq!(Policy::builder().action(name).build().unwrap_err().part, PolicyPart::Action);
    }
}
