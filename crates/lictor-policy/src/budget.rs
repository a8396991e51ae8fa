//! Budgets: which calls draw on which allowance.

mod amount;
mod checked;

use lictor_core::{Decimal, Unit, Window};
use serde::{Deserialize, Serialize};

pub(crate) use self::checked::CheckedBudget;
use crate::selector::{Selection, strings};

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
    /// Each mandate has its own, on which its descendants draw too. Calls without a mandate draw on their agent's.
    Mandate,
    /// There is one for all.
    Host,
}

/// A hard limit on what some calls may cost.
///
/// It is checked when the policy is built. A setter replaces what was set before.
#[derive(Clone, Debug, Serialize, Deserialize)]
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
    #[serde(skip_serializing_if = "Option::is_none")]
    amount: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    warn_at: Option<Decimal>,
}

impl Budget {
    /// An allowance of `limit` for each agent, for ever. It still needs actions.
    pub fn new(id: impl Into<String>, unit: Unit, limit: Decimal) -> Self {
        let (id, selection) = (id.into(), Selection::default());
        Self {
            id,
            unit,
            limit,
            selection,
            per: Per::Agent,
            window: None,
            amount: None,
            warn_at: None,
        }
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

    /// Where a call's cost is found, such as `args.total` or `facts.lines[0].price`. A call in which
    /// it is missing, negative or not a number is refused.
    pub fn amount(mut self, path: impl Into<String>) -> Self {
        self.amount = Some(path.into());
        self
    }

    /// The share of the limit, above 0 and up to 1, at which a warning is journaled. Left out: 0.8.
    pub fn warn_at(mut self, share: Decimal) -> Self {
        self.warn_at = Some(share);
        self
    }
}
