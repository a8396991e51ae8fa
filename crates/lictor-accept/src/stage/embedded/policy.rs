//! A scenario's tables, as the library's own rules and budgets.

use lictor::{Budget, Decider, Effect, Policy, Query, Rule};
use serde_json::{Value, from_value};

use super::{errand, orders};
use crate::stage::setup::{PEOPLE, Row, Setup, list};

/// A team's own decider, which has a view on one item.
#[derive(Clone)]
pub(crate) struct Opinion {
    pub(crate) item: String,
    pub(crate) effect: Effect,
}

impl Decider for Opinion {
    fn decide(&self, query: &Query<'_>) -> Option<Effect> {
        (query.capability.resource == self.item).then_some(self.effect)
    }
}

pub(super) fn of(setup: &Setup, opinion: Option<Opinion>) -> Policy {
    assert!(setup.settings.is_empty(), "a team's own host reads no settings");
    let approvers = PEOPLE.iter().filter(|(_, roles)| roles.contains(&"approver"));
    let policy = Policy::builder().action(orders::ACTION).action(errand::ACTION);
    let policy = policy.approvers(approvers.map(|(name, _)| *name));
    let policy = setup.rules.iter().map(rule).fold(policy, |policy, rule| policy.rule(rule));
    let policy = setup.budgets.iter().map(budget).fold(policy, |policy, one| policy.budget(one));
    let policy = opinion.into_iter().fold(policy, |policy, one| policy.decider("buyers", one));
    policy.build().unwrap_or_else(|error| panic!("{error}"))
}

fn rule(row: &Row) -> Rule {
    let rule = Rule::new(&row["id"], from_value(word(&row["effect"])).unwrap());
    row.iter().fold(rule, |rule, (column, cell)| match column.as_str() {
        "id" | "effect" => rule,
        "actions" => rule.actions(list(cell)),
        "resources" => rule.resources(list(cell)),
        "when" => rule.when(cell),
        other => panic!("a team's own host has no use for the column {other:?}"),
    })
}

fn budget(row: &Row) -> Budget {
    let budget =
        Budget::new(&row["id"], row["unit"].parse().unwrap(), row["limit"].parse().unwrap());
    row.iter().fold(budget, |budget, (column, cell)| match column.as_str() {
        "id" | "unit" | "limit" => budget,
        "actions" => budget.actions(list(cell)),
        "window" => budget.window(from_value(word(cell)).unwrap()),
        other => panic!("a team's own host has no use for the column {other:?}"),
    })
}

fn word(cell: &str) -> Value {
    cell.into()
}
