use lictor_core::store::Account;
use lictor_core::{Cost, Hold, Refusal, RefusalCode, Timestamp, Unit, Window};
use lictor_policy::{Budget, Caller, Per, Policy, PolicyBuilder, Query};
use serde_json::Value;

use crate::capability;

fn budget(id: &str, unit: Unit, limit: &str) -> Budget {
    Budget::new(id, unit, limit.parse().unwrap()).actions(["http:*"])
}

fn with(budgets: impl IntoIterator<Item = Budget>) -> Policy {
    let builder = Policy::builder().agents(["coder", "tester"]);
    budgets.into_iter().fold(builder, PolicyBuilder::budget).build().unwrap()
}

fn holds(policy: &Policy, caller: &Caller, usd: &[&str]) -> Result<Vec<Hold>, Refusal> {
    let cost = |amount: &&str| Cost { unit: Unit::USD, amount: amount.parse().unwrap() };
    let wanted = ["http:read https://a.example//pay", "http:write https://b.example/"];
    let [read, write] = wanted.map(capability);
    let needs = [&read, &write].map(|need| Query::new(caller, need, &Value::Null, &Value::Null));
    policy.holds(&needs, &Vec::from_iter(usd.iter().map(cost)))
}

#[test]
fn a_call_holds_once_in_each_budget_that_it_falls_under() {
    let policy = with([
        budget("calls", Unit::CALLS, "9"),
        budget("pay", Unit::USD, "5").resources(["https://a.example/pay"]),
        budget("elsewhere", Unit::CALLS, "9").resources(["https://c.example"]),
        budget("files", Unit::CALLS, "9").actions(["fs:read"]),
        budget("testers", Unit::CALLS, "9").agents(["tester"]),
    ]);
    let holds = holds(&policy, &Caller::new("coder"), &["0.25", "0.50"]).unwrap();
    let held = holds.iter().map(|hold| format!("{} {}", hold.budget, hold.cost.amount));
    assert_eq!(Vec::from_iter(held), ["calls 1", "pay 0.75"]);
}

#[test]
fn a_caller_without_a_run_or_mandate_draws_on_its_agents_allowance() {
    let bare = Caller::new("coder");
    let full = bare.clone().in_run("r1").under_mandate("m1", Value::Null);
    for (per, of_full, of_bare) in [
        (Per::Agent, "agent:coder", "agent:coder"),
        (Per::Run, "run:r1", "agent:coder"),
        (Per::Mandate, "mandate:m1", "agent:coder"),
        (Per::Host, "host", "host"),
    ] {
        let policy = with([budget("b", Unit::CALLS, "1").per(per)]);
        assert_eq!(holds(&policy, &full, &[]).unwrap()[0].scope, of_full);
        assert_eq!(holds(&policy, &bare, &[]).unwrap()[0].scope, of_bare);
    }
}

#[test]
fn a_missing_or_negative_price_is_refused_in_the_budgets_name() {
    let policy = with([budget("spend", Unit::USD, "5")]);
    for (costs, code) in
        [(&[][..], RefusalCode::PriceUnknown), (&["2", "-1"], RefusalCode::InvalidArguments)]
    {
        let refusal = holds(&policy, &Caller::new("coder"), costs).unwrap_err();
        assert_eq!((refusal.code, refusal.rule.as_deref()), (code, Some("spend")));
    }
}

#[test]
fn balances_show_the_current_window_and_untouched_allowances() {
    let now: Timestamp = "2030-01-02T10:00:00Z".parse().unwrap();
    let yesterday = "2030-01-01T10:00:00Z".parse().unwrap();
    let account = |budget: &str, scope: &str, time: Option<Timestamp>| Account {
        budget: budget.into(),
        scope: scope.into(),
        unit: Unit::USD,
        window: time.map(|time| Window::Day.around(time)),
        spent: "1.500".parse().unwrap(),
        held: "0.00".parse().unwrap(),
    };
    let accounts = [
        account("daily", "agent:coder", Some(now)),
        account("daily", "agent:tester", Some(yesterday)),
        account("daily", "run:r1", Some(now)),
        account("daily", "host", Some(now)),
        account("total", "host", None),
    ];
    let policy = with([
        budget("daily", Unit::USD, "5.00").window(Window::Day).per(Per::Run),
        budget("total", Unit::USD, "90").per(Per::Host).agents(["coder"]),
    ]);
    let shown = |agent| {
        let balances = policy.balances(now, &accounts, agent).into_iter();
        Vec::from_iter(balances.map(|b| format!("{} {}+{}/{}", b.scope, b.spent, b.held, b.limit)))
    };
    let [coder, tester, run, host] =
        ["agent:coder 1.5+0/5.00", "agent:tester 0+0/5.00", "run:r1 1.5+0/5.00", "host 1.5+0/90"];
    assert_eq!(shown(None), [coder, tester, run, host]);
    assert_eq!(shown(Some("coder")), [coder, host]);
    assert_eq!(shown(Some("tester")), [tester]);

    let resets = policy.balances(now, &[], Some("coder")).into_iter().map(|b| b.resets_at);
    assert_eq!(Vec::from_iter(resets), ["2030-01-03T00:00:00Z".parse().ok(), None]);
}

fn amount_of(path: &str, args: &str) -> Result<String, RefusalCode> {
    let policy = with([budget("spend", Unit::USD, "5").actions(["tool:call"]).amount(path)]);
    let (caller, need) = (Caller::new("coder"), capability("tool:call shop/order"));
    let (args, facts) = (args.parse().unwrap(), serde_json::json!({"total": "7.25"}));
    let holds = policy.holds(&[Query::new(&caller, &need, &args, &facts)], &[]);
    Ok(holds.map_err(|refusal| refusal.code)?[0].cost.amount.to_string())
}

#[test]
fn an_amount_is_read_exactly_or_refused() {
    for (total, expected) in
        [("0.1", "0.1"), ("\"19.99\"", "19.99"), ("1e21", "1000000000000000000000"), ("0", "0")]
    {
        assert_eq!(
            amount_of("args.total", &format!(r#"{{"total": {total}}}"#)),
            Ok(expected.into())
        );
    }
    assert_eq!(amount_of("facts.total", r#"{"total": 1}"#), Ok("7.25".into()));
    assert_eq!(amount_of(r#"args.a[1]["b/c"]"#, r#"{"a": [1, {"b/c": 2}]}"#), Ok("2".into()));
    for total in ["-0.01", "\"-3\""] {
        assert_eq!(
            amount_of("args.total", &format!(r#"{{"total": {total}}}"#)),
            Err(RefusalCode::InvalidArguments)
        );
    }
    for total in [
        "null",
        "true",
        "[1]",
        "1e99",
        "1e-99",
        r#""""#,
        r#""1,000""#,
        r#""1e3""#,
        r#""010""#,
        r#""NaN""#,
        r#"" 1""#,
    ] {
        assert_eq!(
            amount_of("args.total", &format!(r#"{{"total": {total}}}"#)),
            Err(RefusalCode::PriceUnknown),
            "{total}"
        );
    }
}

#[test]
fn an_amount_that_could_never_be_read_is_an_error() {
    for (unit, path) in [
        (Unit::USD, "total"),
        (Unit::USD, "args"),
        (Unit::USD, "args.json.a * 2"),
        (Unit::USD, "args.total"),
        (Unit::CALLS, "args.json.n"),
    ] {
        let built = Policy::builder().budget(budget("spend", unit, "5").amount(path)).build();
        assert_eq!(built.unwrap_err().field, "amount", "{path}");
    }
    with([budget("spend", Unit::USD, "5").amount("args.json.total")]);
}
