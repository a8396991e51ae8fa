//! Every pattern that bears on one caller and one action, laid end to end.

use lictor_core::{Action, Capability};
use serde_json::Value;

use crate::actions::Syntax;
use crate::condition::Condition;
use crate::pattern::Step;
use crate::rule::CheckedRule;
use crate::{Caller, Effect, Pattern, Policy, Query};

#[derive(Default)]
pub(super) struct Chart<'p> {
    pub(super) parties: Vec<Party<'p>>,
    pub(super) slots: Vec<Slot<'p>>,
    /// The first slot of each pattern.
    pub(super) starts: Vec<usize>,
}

/// A rule, a decider, or one limit of the ceiling.
pub(super) struct Party<'p> {
    pub(super) name: &'p str,
    pub(super) role: Role,
    /// Whether its answer may differ from one request to the next.
    pub(super) is_conditional: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Allows,
    /// It denies or asks.
    Restricts,
    Limits,
}

/// A place in one pattern.
pub(super) struct Slot<'p> {
    /// What must come next. Nothing, at the pattern's end.
    pub(super) step: Option<Step<'p>>,
    pub(super) party: usize,
    pub(super) pattern: &'p str,
    pub(super) is_exception: bool,
    /// Whether the pattern matches all that lies beyond this place.
    pub(super) covers_rest: bool,
    /// Whether only literal names lead to this place.
    pub(super) is_anchored: bool,
}

impl<'p> Chart<'p> {
    pub(super) fn new(policy: &'p Policy, caller: &'p Caller, action: &Action) -> Self {
        let mut chart = Self::default();
        for entries in caller.ceiling().steps(action) {
            chart.join("", Role::Limits, false);
            entries.into_iter().for_each(|steps| chart.lay(steps, "", false));
        }
        for decider in &policy.deciders {
            chart.join(&decider.name, Role::Restricts, true);
            chart.lay(vec![Step::Many], "**", false);
        }
        let rules = policy.index.rules_with(action).iter().map(|place| &policy.rules[*place]);
        for rule in rules.filter(|rule| rule.selector.has_agent(caller.agent())) {
            chart.add_rule(rule, caller, action);
        }
        chart
    }

    /// Whether the slot is of a pattern that takes permission away.
    pub(super) fn narrows(&self, slot: &Slot<'_>) -> bool {
        match self.parties[slot.party].role {
            Role::Allows => slot.is_exception,
            Role::Restricts => !slot.is_exception,
            Role::Limits => false,
        }
    }

    fn add_rule(&mut self, rule: &'p CheckedRule, caller: &Caller, action: &Action) {
        let is_conditional = rule.condition.as_ref().is_some_and(Condition::varies);
        let anything = Capability::new(action.clone(), ".");
        let query = Query::new(caller, &anything, &Value::Null, &Value::Null);
        if !is_conditional && !rule.applies(&query) {
            return;
        }
        let syntax = Syntax::of(action.as_str());
        let fits = |pattern: &&Pattern| pattern.syntax() == syntax;
        let exceptions = rule.selector.except.iter().filter(fits);
        let role = if rule.effect() == Effect::Allow { Role::Allows } else { Role::Restricts };
        self.join(&rule.id, role, is_conditional);
        let resources = rule.selector.resources.iter().filter(fits).map(|one| (one, false));
        for (pattern, is_exception) in resources.chain(exceptions.map(|one| (one, true))) {
            if let Some(steps) = pattern.steps() {
                self.lay(steps, pattern.as_str(), is_exception);
            }
        }
    }

    fn join(&mut self, name: &'p str, role: Role, is_conditional: bool) {
        self.parties.push(Party { name, role, is_conditional });
    }

    /// Adds a pattern of the party that joined last.
    fn lay(&mut self, steps: Vec<Step<'p>>, pattern: &'p str, is_exception: bool) {
        let is_many = |step: &&Step<'_>| matches!(step, Step::Many);
        let covers = |rest: &[Step<'_>]| {
            let single = Vec::from_iter(rest.iter().filter(|step| !is_many(step)));
            single.len() < rest.len() && matches!(single[..], [] | [Step::Any])
        };
        let covering = Vec::from_iter((0..=steps.len()).map(|at| covers(&steps[at..])));
        let literals = steps.iter().take_while(|step| matches!(step, Step::Literal(_))).count();
        let party = self.parties.len() - 1;
        self.starts.push(self.slots.len());
        for (at, step) in steps.into_iter().map(Some).chain([None]).enumerate() {
            let (covers_rest, is_anchored) = (covering[at], at <= literals);
            self.slots.push(Slot { step, party, pattern, is_exception, covers_rest, is_anchored });
        }
    }
}
