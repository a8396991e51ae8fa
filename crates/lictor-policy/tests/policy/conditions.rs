use lictor_policy::{Caller, ConditionOutcome, Effect, Query, Rule};
use serde_json::{Value, json};

use crate::{builder, capability, decide, on, policy};

fn rule(effect: Effect, when: &str) -> Rule {
    on(Rule::new("r", effect), "tool:call shop/*").when(when)
}

/// `None` if it cannot be evaluated.
fn truth(when: &str, args: &Value) -> Option<bool> {
    let caller = Caller::new("coder").under_mandate("m1", json!({"limit": 10}));
    let (wanted, facts) = (capability("tool:call shop/refund"), json!({"total": "9.50"}));
    let query = Query::new(&caller, &wanted, args, &facts);
    let (_, reasons) = policy([rule(Effect::Allow, when)]).explain(&query);
    match reasons[0].condition.as_ref().unwrap() {
        ConditionOutcome::Held => Some(true),
        ConditionOutcome::Failed => Some(false),
        _ => None,
    }
}

#[test]
fn numbers_compare_by_value_and_nothing_else_compares_with_them() {
    for (amount, expected) in [
        (json!(5), Some(true)),
        (json!(5.5), Some(true)),
        (json!(20.0), Some(true)),
        (json!(20.01), Some(false)),
        (json!(u64::MAX), Some(false)),
        (json!("5"), None),
        (json!(null), None),
        (json!([5]), None),
    ] {
        assert_eq!(truth("args.amount <= 20", &json!({"amount": amount})), expected, "{amount}");
    }
    assert_eq!(truth("args.n == 20 && args.n in [20]", &json!({"n": 20.0})), Some(true));
}

#[test]
fn doubt_restricts_and_never_permits() {
    for args in [json!({}), json!({"flag": "yes"}), json!(7), Value::Null] {
        let effect = |effect| {
            let policy = policy([rule(effect, "args.flag"), on(Rule::allow("z"), "tool:call **")]);
            decide(&policy, "tool:call shop/refund", &args)
        };
        assert_eq!(crate::summary(&effect(Effect::Allow)), "allow z");
        assert_eq!(effect(Effect::Ask).effect(), Effect::Ask);
        assert_eq!(effect(Effect::Deny).effect(), Effect::Deny);
    }
}

#[test]
fn every_variable_and_function_can_be_used() {
    let args = json!({"to": {"mail": "a@b.example"}, "lines": [{"n": 1}, {"n": 2}], "key": "to"});
    for when in [
        "agent == 'coder' && action == 'tool:call' && resource.startsWith('shop/')",
        "double(facts.total) < claims.limit",
        "has(args.to.mail) && !has(args.to.phone) && !has(args.cc)",
        "args['to'].mail.endsWith('.example') && args[args.key].mail.contains('@')",
        "args.lines.all(line, line.n > 0) && args.lines.exists(args, args.n == 2)",
        "args.lines.map(line, line.n).filter(n, n > 1).size() == 1",
        "size(args) == 3 && has(args.key) && 'key' in args",
        "args.to.mail.matches('^a@') && !matches(args.key, '^x') && args.key.matches(args.key)",
        "type(args.key) == string && int('2') == args.lines[1].n",
    ] {
        assert_eq!(truth(when, &args), Some(true), "{when}");
    }
    assert_eq!(truth("has(args.any)", &Value::Null), Some(false));
}

#[test]
fn faults_at_run_time_are_contained() {
    let args = json!({"min": i64::MIN, "zero": 0, "list": [], "text": "(", "huge": 1e308});
    for when in [
        "1 / args.zero == 1",
        "args.min / -1 > 0",
        "-args.min > 0",
        "args.list[args.min] == 1",
        "args.text.matches(args.text)",
        "args.zero.matches('0')",
        "int(args.huge) > 0",
        "double('NaN') < args.zero",
    ] {
        assert_eq!(truth(when, &args), None, "{when}");
    }
}

#[test]
fn a_request_cannot_make_a_condition_run_long_or_deep() {
    let pairs = "args.all.all(a, args.all.exists(b, a == b))";
    assert_eq!(truth(pairs, &json!({"all": vec![1; 50]})), Some(true));
    assert_eq!(truth(pairs, &json!({"all": vec![1; 1001]})), None);
    assert_eq!(truth("args.all.all(a, a in [1])", &json!({"all": vec![1; 1001]})), Some(true));

    let deep = json!({"deep": (0..200).fold(json!(1), |inner, _| json!([inner])), "n": 1});
    assert_eq!(truth("size(args.deep) == 1", &deep), None);
    assert_eq!(truth("args.n == 1", &deep), Some(true), "what is not read is not converted");
}

#[test]
fn no_depth_of_nesting_overflows_the_stack() {
    let loads = |when: String| builder([rule(Effect::Deny, &when)]).build().is_ok();
    for (open, close) in [("(", ")"), ("[", "][0]"), ("dyn(", ")"), ("{1:", "}[1]"), ("", ".a")] {
        let nested = |depth| format!("{}args.a{} == 1", open.repeat(depth), close.repeat(depth));
        assert!(loads(nested(8)), "{open}");
        assert!(!loads(nested(500)), "{open}");
    }
    let wide = format!("{}(", "args.b || ".repeat(15));
    for open in [wide.as_str(), "[1].all(x, "] {
        let nested = |depth| format!("{}args.a{}", open.repeat(depth), ")".repeat(depth));
        let deepest = (1..30).take_while(|depth| loads(nested(*depth))).last().unwrap();
        assert_eq!(truth(&nested(deepest), &json!({"a": true, "b": false})), Some(true));
    }
    assert!(!loads(format!("args.a{} > 1", " + 1".repeat(900))));
    assert!(!loads(format!("{}true", "args.a ? true : ".repeat(250))));
    assert!(loads(format!("{}args.a", "args.b || ".repeat(400))));
    assert!(loads(format!("{}args.a", "!".repeat(4000))));
}
