//! A budget that has passed every check: its holds, its scopes and its balances.

use std::collections::BTreeSet;

use lictor_core::store::Account;
use lictor_core::{Balance, Cost, Decimal, Hold, Refusal, RefusalCode, Timestamp, Unit};

use super::amount::Amount;
use super::{Budget, Per};
use crate::error::Fault;
use crate::pattern::{Match, Resource};
use crate::selector::{Known, Selector};
use crate::suggest::suggest;
use crate::{Caller, Query, actions};

const HOST: &str = "host";
const WARN_AT: Decimal = Decimal::from_parts(8, 0, 0, false, 1);

pub(crate) struct CheckedBudget {
    pub(crate) written: Budget,
    selector: Selector,
    amount: Option<Amount>,
}

impl CheckedBudget {
    pub(crate) fn new(budget: &Budget, known: &Known) -> Result<Self, Fault> {
        let Budget { unit, limit, warn_at, .. } = budget;
        if *limit < Decimal::ZERO {
            return Err(Fault::new("limit", format!("{limit} is negative; write 0 or more")));
        }
        if (*unit == Unit::CALLS || *unit == Unit::TOKENS) && !limit.is_integer() {
            return Err(Fault::new("limit", format!("{unit} come whole; round {limit}")));
        }
        if warn_at.is_some_and(|share| share <= Decimal::ZERO || share > Decimal::ONE) {
            let fix = "write a share of the limit, above 0 and up to 1, such as 0.8 or \"80%\"";
            return Err(Fault::new("warn_at", fix));
        }
        let selector = Selector::compile(&budget.selection, known)?;
        let amount = budget.amount.as_deref().map(|path| check_amount(path, unit, &selector));
        let amount = amount.transpose().map_err(|message| Fault::new("amount", message))?;
        Ok(Self { selector, amount, written: budget.clone() })
    }

    pub(crate) fn of_mandate<'a>(
        budget: &Budget,
        known: &Known,
        mut others: impl Iterator<Item = &'a Budget>,
    ) -> Result<(), Fault> {
        let id = &budget.id;
        if id.trim().is_empty() || id.len() > 200 || id.contains(char::is_control) {
            return Err(Fault::new("id", "write a short name, with no control character"));
        }
        if others.any(|other| other.id == *id) {
            return Err(Fault::new(
                "id",
                format!("another budget is called \"{id}\"; choose another id"),
            ));
        }
        if budget.selection.agents.is_some() || !matches!(budget.per, Per::Agent | Per::Mandate) {
            return Err(Fault::new(
                "per",
                "a mandate's budget is its own; leave out per and agents",
            ));
        }
        Self::new(budget, known).map(drop)
    }

    pub(crate) fn renamed(mut self, id: String) -> Self {
        self.written.id = id;
        self
    }

    /// What makes the hold for a scope, if any of the needs falls under this budget.
    pub(crate) fn hold(
        &self,
        needs: &[Query<'_>],
        costs: &[Cost],
    ) -> Result<Option<impl Fn(String) -> Hold>, Refusal> {
        let Budget { id, unit, limit, window, warn_at, .. } = &self.written;
        let mut bound = needs.iter().filter(|need| self.binds(need)).peekable();
        if bound.peek().is_none() {
            return Ok(None);
        }
        let amount = match &self.amount {
            // Several needs of one call, such as the two ends of a move, are one purchase.
            Some(amount) => {
                bound.try_fold(Decimal::ZERO, |most, need| Ok(most.max(amount.read(id, need)?)))
            }
            None => self.price(costs),
        };
        let amount = amount.map_err(|refusal| refusal.by_rule(id))?;
        Ok(Some(move |scope| Hold {
            budget: id.clone(),
            scope,
            window: *window,
            limit: *limit,
            cost: Cost { unit: unit.clone(), amount },
            is_exact: self.amount.is_some(),
            warn_at: limit.checked_mul(warn_at.unwrap_or(WARN_AT)),
        }))
    }

    fn binds(&self, Query { caller, capability, .. }: &Query<'_>) -> bool {
        self.selector.has_agent(caller.agent())
            && self.selector.patterns_for(&capability.action).any(|pattern| {
                pattern.is_everything() || {
                    let resource = Resource::read(pattern.syntax(), &capability.resource);
                    pattern.test(&resource, Match::Possibly)
                }
            })
    }

    fn price(&self, costs: &[Cost]) -> Result<Decimal, Refusal> {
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

    /// The allowances that one of this caller's calls draws on.
    pub(crate) fn scopes(&self, caller: &Caller) -> Vec<String> {
        match (self.written.per, caller.run(), caller.mandates()) {
            (Per::Host, ..) => vec![HOST.to_owned()],
            (Per::Run, Some(run), _) => vec![format!("run:{run}")],
            (Per::Mandate, _, line @ [_, ..]) => {
                line.iter().map(|id| format!("mandate:{id}")).collect()
            }
            _ => vec![agent_scope(caller.agent())],
        }
    }

    /// As [`scopes`](Self::scopes), but none if the budget is about other agents.
    pub(crate) fn scopes_binding(&self, caller: &Caller) -> Vec<String> {
        if self.selector.has_agent(caller.agent()) { self.scopes(caller) } else { Vec::new() }
    }

    /// The standing allowances, and those that were drawn on in this window, in order.
    pub(crate) fn scopes_in_use(
        &self,
        now: Timestamp,
        accounts: &[Account],
        declared: Option<&BTreeSet<String>>,
    ) -> Vec<String> {
        let mut scopes = match self.written.per {
            Per::Host => BTreeSet::from([HOST.to_owned()]),
            _ => {
                let agents = self.selector.agents.as_ref().or(declared);
                agents.into_iter().flatten().map(|agent| agent_scope(agent)).collect()
            }
        };
        let used = self.current(now, accounts).filter(|account| self.draws_on(&account.scope));
        scopes.extend(used.map(|account| account.scope.clone()));
        Vec::from_iter(scopes)
    }

    pub(crate) fn balance(&self, scope: String, now: Timestamp, accounts: &[Account]) -> Balance {
        let Budget { id, unit, limit, window, .. } = &self.written;
        let account = self.current(now, accounts).find(|account| account.scope == scope);
        let mut balance = Balance::untouched(id, scope, unit.clone(), *limit);
        if let Some(Account { spent, held, .. }) = account {
            (balance.spent, balance.held) = (spent.normalize(), held.normalize());
        }
        balance.resets_at = window.map(|window| window.around(now).1);
        balance
    }

    fn current<'a>(
        &'a self,
        now: Timestamp,
        accounts: &'a [Account],
    ) -> impl Iterator<Item = &'a Account> {
        let Budget { id, unit, window, .. } = &self.written;
        let window = window.map(|window| window.around(now));
        accounts
            .iter()
            .filter(move |one| one.budget == *id && one.unit == *unit && one.window == window)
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

fn check_amount(path: &str, unit: &Unit, selector: &Selector) -> Result<Amount, String> {
    if *unit == Unit::CALLS {
        return Err("every call counts as one; remove it, or count \"tokens\" or a currency".into());
    }
    let amount = Amount::parse(path)?;
    let fixed: Option<Vec<_>> = selector.actions.iter().map(actions::fixed_args).collect();
    match (amount.argument(), fixed.map(|fixed| BTreeSet::from_iter(fixed.concat()))) {
        (Some(field), Some(known)) if !known.contains(field) => {
            Err(format!("none of the budget's actions has args.{field}; {}", suggest(field, known)))
        }
        _ => Ok(amount),
    }
}
