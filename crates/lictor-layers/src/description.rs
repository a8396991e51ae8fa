//! What a capability says about one request.

use std::time::Duration;

use lictor_core::{Capability, Cost, Decimal, EffectKind, Refusal, Unit};
use lictor_policy::Ceiling;
use serde_json::Value;

/// A request as rules, budgets, the approver and the journal see it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Description {
    pub(crate) effect: EffectKind,
    pub(crate) arguments: Value,
    pub(crate) needs: Vec<Need>,
    pub(crate) reach: Option<Ceiling>,
    pub(crate) facts: Value,
    pub(crate) costs: Vec<Cost>,
    pub(crate) holds_while_parked: bool,
    pub(crate) deadline: Option<Duration>,
    pub(crate) key: Option<String>,
    pub(crate) objection: Option<Refusal>,
    /// JSON pointers into the arguments, and what the journal gets in place of what is there.
    pub(crate) concealed: Vec<(String, Value)>,
    /// Whether the host's operator asked for it, so that no rule is consulted.
    pub(crate) by_operator: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Need {
    pub(crate) capability: Capability,
    /// What conditions read as `args`, where that is not the call's arguments.
    pub(crate) args: Option<Value>,
    /// Whether a child call will use it, and not this call itself.
    pub(crate) delegated: bool,
}

impl Description {
    /// Starts a description. `arguments` must tell the request from every other, since retries and
    /// approvals are matched by them, and must hold no credential.
    ///
    /// A request that names no capability is refused.
    pub fn new(effect: EffectKind, arguments: Value) -> Self {
        Self {
            effect,
            arguments,
            needs: Vec::new(),
            reach: None,
            facts: Value::Object(serde_json::Map::new()),
            costs: Vec::new(),
            holds_while_parked: false,
            deadline: None,
            key: None,
            objection: None,
            concealed: Vec::new(),
            by_operator: false,
        }
    }

    /// The call needs this capability. Conditions read its arguments as `args`.
    pub fn needs(self, capability: Capability) -> Self {
        self.with(Need { capability, args: None, delegated: false })
    }

    /// The call needs this capability, and conditions read `args` for it.
    pub fn needs_with(self, capability: Capability, args: Value) -> Self {
        self.with(Need { capability, args: Some(args), delegated: false })
    }

    /// A child call will need this capability. It is judged and approved with this call, since
    /// children never wait for a person. `args` are those that the child will show to conditions.
    pub fn delegates(self, capability: Capability, args: Value) -> Self {
        self.with(Need { capability, args: Some(args), delegated: true })
    }

    /// Child calls may also do what is within `reach`, as far as the rules allow it outright.
    pub fn children_within(mut self, reach: Ceiling) -> Self {
        self.reach = Some(reach);
        self
    }

    /// What the host itself worked out, as an object. If it changes, an approval lapses.
    pub fn facts(mut self, facts: Value) -> Self {
        self.facts = facts;
        self
    }

    /// The most that the call may cost in this unit. It always costs one of [`Unit::CALLS`].
    pub fn costs_at_most(mut self, unit: Unit, amount: Decimal) -> Self {
        self.costs.push(Cost { unit, amount });
        self
    }

    /// Sets the cost aside while the call waits for a person, and not only once it runs.
    pub fn holds_while_parked(mut self) -> Self {
        self.holds_while_parked = true;
        self
    }

    /// Bounds this call's real work, in place of the stack's deadline.
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.deadline = Some(deadline);
        self
    }

    /// An idempotency key that the request itself carries. One in the caller's options wins.
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.key = Some(key.into());
        self
    }

    /// Refuses the call, unless its key was seen before: that still gives the first outcome. It is
    /// for a request that its own effect makes invalid, such as placing an order that is placed.
    pub fn refused_unless_retry(mut self, refusal: Refusal) -> Self {
        self.objection = Some(refusal);
        self
    }

    /// Journals `stand_in` in place of the argument at this JSON pointer, such as a password of the
    /// caller's own. A call that waits for a person is still stored whole, so that it can be run.
    pub fn conceals(mut self, pointer: impl Into<String>, stand_in: impl Into<Value>) -> Self {
        self.concealed.push((pointer.into(), stand_in.into()));
        self
    }

    fn with(mut self, need: Need) -> Self {
        self.needs.push(need);
        self
    }
}
