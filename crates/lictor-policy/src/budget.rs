//! Budgets: which calls draw on which allowance.

use std::collections::{BTreeMap, BTreeSet};

use lictor_core::store::Account;
use lictor_core::{Balance, Capability, Cost, Decimal, Hold, Refusal, RefusalCode};
use lictor_core::{Timestamp, Unit, Window};
use serde::{Deserialize, Serialize};

use crate::Caller;
use crate::error::Fault;
use crate::pattern::{Match, Resource};
use crate::selector::{Known, Selection, Selector, strings};

const HOST: &str = "host";

/// Who shares one allowance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Per {
    /// Each agent has its own.
    #[default]
    Agent,
    /// Each run has its own. Calls outside a run draw on their agent's.
    Run,
    /// Each mandate has its own. Calls without a mandate draw on their agent's.
    Mandate,
    /// There is one for all.
    Host,
}

/// A hard limit on what some calls may cost.
///
/// It is checked when the policy is built. A setter replaces what was set before.
#[derive(Clone, Debug, Serialize)]
#[must_use]
pub struct Budget {
    pub(crate) id: String,
    unit: Unit,
    limit: Decimal,
    #[serde(flatten)]
    selection: Selection,
    per: Per,
    #[serde(skip_serializing_if = "Option::is_none")]
    window: Option<Window>,
}

impl Budget {
    /// An allowance of `limit` for each agent, for ever. It still needs actions.
    pub fn new(id: impl Into<String>, unit: Unit, limit: Decimal) -> Self {
        let selection = Selection::default();
        Self { id: id.into(), unit, limit, selection, per: Per::Agent, window: None }
    }

    /// The actions that draw on it, such as `http:write`, or `http:*` for a family.
    pub fn actions(mut self, actions: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.selection.actions = strings(actions);
        self
    }

    /// Patterns for the resources that draw on it. Left out: all.
    pub fn resources(mut self, patterns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.selection.resources = Some(strings(patterns));
        self
    }

    /// The agents that it binds. Left out: all.
    pub fn agents(mut self, agents: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.selection.agents = Some(strings(agents));
        self
    }

    /// Who shares one allowance.
    pub fn per(mut self, per: Per) -> Self {
        self.per = per;
        self
    }

    /// How often it starts afresh.
    pub fn window(mut self, window: Window) -> Self {
        self.window = Some(window);
        self
    }
}

/// A budget that has passed every check.
pub(crate) struct CheckedBudget {
    pub(crate) written: Budget,
    selector: Selector,
}

impl CheckedBudget {
    pub(crate) fn new(budget: &Budget, known: &Known) -> Result<Self, Fault> {
        let Budget { unit, limit, .. } = budget;
        if *limit < Decimal::ZERO {
            return Err(Fault::new("limit", format!("{limit} is negative; write 0 or more")));
        }
        if (*unit == Unit::CALLS || *unit == Unit::TOKENS) && !limit.is_integer() {
            return Err(Fault::new("limit", format!("{unit} come whole; round {limit}")));
        }
        Ok(Self { selector: Selector::compile(&budget.selection, known)?, written: budget.clone() })
    }

    pub(crate) fn binds(&self, caller: &Caller, capability: &Capability) -> bool {
        self.selector.has_agent(caller.agent())
            && self.selector.patterns_for(&capability.action).any(|pattern| {
                pattern.is_everything() || {
                    let resource = Resource::read(pattern.syntax(), &capability.resource);
                    pattern.test(&resource, Match::Possibly)
                }
            })
    }

    pub(crate) fn hold(&self, caller: &Caller, costs: &[Cost]) -> Result<Hold, Refusal> {
        let Budget { id, unit, limit, per, window, .. } = &self.written;
        let amount = self.amount(costs).map_err(|refusal| refusal.by_rule(id))?;
        let scope = match (per, caller.run(), caller.mandate()) {
            (Per::Host, ..) => HOST.to_owned(),
            (Per::Run, Some(run), _) => format!("run:{run}"),
            (Per::Mandate, _, Some(mandate)) => format!("mandate:{mandate}"),
            _ => agent_scope(caller.agent()),
        };
        let cost = Cost { unit: unit.clone(), amount };
        Ok(Hold { budget: id.clone(), scope, window: *window, limit: *limit, cost })
    }

    fn amount(&self, costs: &[Cost]) -> Result<Decimal, Refusal> {
        let Budget { id, unit, .. } = &self.written;
        if *unit == Unit::CALLS {
            return Ok(Decimal::ONE);
        }
        let mut costs = costs.iter().filter(|cost| cost.unit == *unit).peekable();
        if costs.peek().is_none() {
            let message = format!(
                "budget \"{id}\" counts {unit}, and this call has no price in {unit}; \
                give it one, or narrow the budget"
            );
            return Err(Refusal::new(RefusalCode::PriceUnknown, message));
        }
        costs
            .try_fold(Decimal::ZERO, |sum, cost| {
                sum.checked_add(cost.amount).filter(|_| cost.amount >= Decimal::ZERO)
            })
            .ok_or_else(|| Refusal::invalid(format!("the cost in {unit} is negative or too large")))
    }

    /// Its allowances in the current window, in order of scope. With `only`, that agent's.
    pub(crate) fn balances(
        &self,
        now: Timestamp,
        accounts: &[Account],
        declared: Option<&BTreeSet<String>>,
        only: Option<&str>,
    ) -> Vec<Balance> {
        if only.is_some_and(|agent| !self.selector.has_agent(agent)) {
            return Vec::new();
        }
        let Budget { id, unit, limit, per, window, .. } = &self.written;
        let window = window.map(|window| window.around(now));
        let standing: Vec<String> = match (per, only) {
            (Per::Host, _) => vec![HOST.to_owned()],
            (_, Some(agent)) => vec![agent_scope(agent)],
            (_, None) => {
                let agents = self.selector.agents.as_ref().or(declared);
                agents.into_iter().flatten().map(|agent| agent_scope(agent)).collect()
            }
        };
        let mut used: BTreeMap<_, _> =
            standing.into_iter().map(|scope| (scope, (Decimal::ZERO, Decimal::ZERO))).collect();
        for account in accounts {
            let is_current =
                account.budget == *id && account.unit == *unit && account.window == window;
            let is_shown = || match only {
                Some(_) => used.contains_key(&account.scope),
                None => self.draws_on(&account.scope),
            };
            if is_current && is_shown() {
                used.insert(account.scope.clone(), (account.spent, account.held));
            }
        }
        let balance = |(scope, (spent, held)): (String, (Decimal, Decimal))| {
            let mut balance = Balance::untouched(id, scope, unit.clone(), *limit);
            (balance.spent, balance.held) = (spent.normalize(), held.normalize());
            balance.resets_at = window.map(|(_, end)| end);
            balance
        };
        used.into_iter().map(balance).collect()
    }

    /// False for an account that is left over from when the budget was written otherwise.
    fn draws_on(&self, scope: &str) -> bool {
        match (self.written.per, scope.split_once(':')) {
            (Per::Host, _) => scope == HOST,
            (_, Some(("agent", agent))) => self.selector.has_agent(agent),
            (Per::Run, Some(("run", _))) | (Per::Mandate, Some(("mandate", _))) => true,
            _ => false,
        }
    }
}

fn agent_scope(agent: &str) -> String {
    format!("agent:{agent}")
}
