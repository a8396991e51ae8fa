//! What calls must set aside, and where the allowances stand.

use lictor_core::store::Account;
use lictor_core::{Balance, Cost, Hold, Refusal, Timestamp};

use crate::budget::CheckedBudget;
use crate::{Budget, Caller, Policy, PolicyError, PolicyPart, Query};

impl Policy {
    /// One hold for each allowance that any of a call's needs falls under: the policy's, and those
    /// of its caller's mandate and that one's ancestors.
    ///
    /// A call costs one of `calls`. In any other unit it costs the amount that the budget names, or
    /// else the sum of `costs` in that unit, and is refused if there is none.
    #[doc(hidden)]
    pub fn holds(&self, needs: &[Query<'_>], costs: &[Cost]) -> Result<Vec<Hold>, Refusal> {
        let Some(caller) = needs.first().map(|need| need.caller) else { return Ok(Vec::new()) };
        let mut holds = Vec::new();
        for budget in &self.budgets {
            if let Some(hold) = budget.hold(needs, costs)? {
                holds.extend(budget.scopes(caller).into_iter().map(&hold));
            }
        }
        for (mandate, budget) in self.budgets_of_mandates(caller)? {
            holds.extend(budget.hold(needs, costs)?.map(|hold| hold(mandate)));
        }
        Ok(holds)
    }

    /// Where each of the policy's allowances stands in its current window, untouched ones included.
    ///
    /// With `agent`: only its own allowances, and the host-wide ones that bind it.
    #[doc(hidden)]
    pub fn balances(
        &self,
        now: Timestamp,
        accounts: &[Account],
        agent: Option<&str>,
    ) -> Vec<Balance> {
        let declared = self.known.agents.as_ref();
        let balances = |budget: &CheckedBudget| {
            let scopes = match agent {
                Some(agent) => budget.scopes_binding(&Caller::new(agent)),
                None => budget.scopes_in_use(now, accounts, declared),
            };
            Vec::from_iter(scopes.into_iter().map(|scope| budget.balance(scope, now, accounts)))
        };
        self.budgets.iter().flat_map(balances).collect()
    }

    /// Where each allowance that binds this caller stands, its run's and its mandates' included.
    #[doc(hidden)]
    pub fn balances_of(
        &self,
        now: Timestamp,
        accounts: &[Account],
        caller: &Caller,
    ) -> Vec<Balance> {
        let mut balances = Vec::new();
        for budget in &self.budgets {
            let scopes = budget.scopes_binding(caller).into_iter();
            balances.extend(scopes.map(|scope| budget.balance(scope, now, accounts)));
        }
        let own = self.budgets_of_mandates(caller).unwrap_or_default().into_iter();
        balances.extend(own.map(|(scope, budget)| budget.balance(scope, now, accounts)));
        balances
    }

    /// Where the budgets of this caller's mandate stand, without its ancestors'.
    #[doc(hidden)]
    pub fn balances_of_mandate(
        &self,
        now: Timestamp,
        accounts: &[Account],
        caller: &Caller,
    ) -> Vec<Balance> {
        let own = caller.mandate().map(|id| format!("mandate:{id}"));
        let budgets = self.budgets_of_mandates(caller).unwrap_or_default().into_iter();
        let budgets = budgets.filter(|(scope, _)| Some(scope) == own.as_ref());
        budgets.map(|(scope, budget)| budget.balance(scope, now, accounts)).collect()
    }

    /// Checks the budgets of a mandate that is about to be issued.
    #[doc(hidden)]
    pub fn check_mandate_budgets(&self, budgets: &[Budget]) -> Result<(), PolicyError> {
        budgets.iter().enumerate().try_for_each(|(index, budget)| {
            let others = budgets[..index].iter().chain(self.budgets.iter().map(|one| &one.written));
            let checked = CheckedBudget::of_mandate(budget, &self.known, others);
            checked.map_err(|fault| fault.within(PolicyPart::Budget, index, &budget.id))
        })
    }

    /// Each with its scope.
    fn budgets_of_mandates(
        &self,
        caller: &Caller,
    ) -> Result<Vec<(String, CheckedBudget)>, Refusal> {
        let compile = |(mandate, budget): &(String, Budget)| {
            let checked = CheckedBudget::new(budget, &self.known).map_err(|fault| {
                let why = fault.within(PolicyPart::Budget, 0, &budget.id);
                Refusal::invalid(format!("The mandate {mandate} does not fit this host: {why}"))
            })?;
            // A budget that the policy has gained since must not share this one's account.
            let is_taken = self.budgets.iter().any(|other| other.written.id == budget.id);
            let checked = if is_taken {
                checked.renamed(format!("{} of {mandate}", budget.id))
            } else {
                checked
            };
            Ok((format!("mandate:{mandate}"), checked))
        };
        caller.mandate_budgets().iter().map(compile).collect()
    }
}
