//! A whole policy: rules, deciders and budgets, checked and indexed.

mod approvals;
mod builder;
mod decide;
mod declared;
mod ledger;
mod outline;
mod outlook;
mod passage;
mod verdict;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use lictor_core::Digest;
use serde_json::Value;

pub use self::approvals::grant_covers;
pub use self::builder::PolicyBuilder;
pub use self::outline::{Outline, Restriction};
pub use self::outlook::Bearing;
pub use self::passage::Passage;
use crate::budget::CheckedBudget;
use crate::index::Index;
use crate::rule::CheckedRule;
use crate::selector::Known;
use crate::{Caller, Ceiling, Decider};

/// What callers may do, who must approve, and what it may cost. Once built, it never changes.
pub struct Policy {
    ask_by_default: bool,
    known: Known,
    ceilings: BTreeMap<String, Ceiling>,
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
    #[doc(hidden)]
    pub fn describe(&self) -> Value {
        self.description.clone()
    }

    /// A caller that was admitted under `earlier`, as it stands now. Nothing if its agent is gone.
    #[doc(hidden)]
    pub fn readmit(&self, caller: &Caller, earlier: &Self) -> Option<Caller> {
        let declares =
            |policy: &Self| policy.known.agents.as_ref().map(|all| all.contains(caller.agent()));
        if declares(earlier) == Some(true) && declares(self) == Some(false) {
            return None;
        }
        Some(self.ceilings.get(caller.agent()).into_iter().fold(caller.clone(), Caller::narrow))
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
