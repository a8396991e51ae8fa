//! A whole policy: rules, deciders and budgets, checked and indexed.

mod approvals;
mod builder;
mod decide;
mod verdict;

use std::fmt;
use std::sync::Arc;

use lictor_core::store::Account;
use lictor_core::{Balance, Capability, Cost, Digest, Hold, Refusal, Timestamp};
use serde_json::Value;

pub use self::approvals::grant_covers;
pub use self::builder::PolicyBuilder;
use crate::budget::CheckedBudget;
use crate::index::Index;
use crate::rule::CheckedRule;
use crate::selector::Known;
use crate::{Caller, Decider};

/// The name in a decision that no rule made.
const DEFAULT_RULE: &str = "default";

/// What callers may do, who must approve, and what it may cost. Once built, it never changes.
pub struct Policy {
    ask_by_default: bool,
    known: Known,
    /// In order of id, like the deciders and budgets, so that the order of writing cannot matter.
    rules: Vec<CheckedRule>,
    deciders: Vec<NamedDecider>,
    budgets: Vec<CheckedBudget>,
    index: Index,
    hash: Digest,
    description: Value,
}

struct NamedDecider {
    name: Arc<str>,
    decider: Box<dyn Decider>,
}

impl Policy {
    /// Starts a policy that refuses everything.
    pub fn builder() -> PolicyBuilder {
        PolicyBuilder::default()
    }

    /// Names the default, the rules, the budgets and the deciders' names, in whatever order.
    pub fn hash(&self) -> Digest {
        self.hash
    }

    /// The default, the rules, the budgets and the deciders' names, as they were written.
    pub fn describe(&self) -> Value {
        self.description.clone()
    }

    /// One hold for each budget that any of a call's capabilities falls under.
    ///
    /// A call costs one of `calls`. In any other unit it costs the sum of `costs` in that unit,
    /// and is refused if there is none.
    #[doc(hidden)]
    pub fn holds(
        &self,
        caller: &Caller,
        capabilities: &[&Capability],
        costs: &[Cost],
    ) -> Result<Vec<Hold>, Refusal> {
        self.budgets
            .iter()
            .filter(|budget| capabilities.iter().any(|capability| budget.binds(caller, capability)))
            .map(|budget| budget.hold(caller, costs))
            .collect()
    }

    /// Where each allowance stands in its current window, untouched ones included.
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
        self.budgets
            .iter()
            .flat_map(|budget| budget.balances(now, accounts, declared, agent))
            .collect()
    }
}

impl fmt::Debug for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Policy")
            .field("hash", &self.hash)
            .field("rules", &self.rules.len())
            .field("budgets", &self.budgets.len())
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for NamedDecider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}
