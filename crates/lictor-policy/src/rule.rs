//! A rule as it is written, and as it is checked and kept.

use std::sync::Arc;

use lictor_core::{Ask, Digest, sabotage};
use serde::Serialize;

use crate::actions::Syntax;
use crate::condition::Condition;
use crate::error::Fault;
use crate::pattern::Match;
use crate::selector::{Known, Selection, Selector, check_names, strings};
use crate::{ConditionOutcome, Effect, Query};

/// Allows, asks about or denies some actions on some resources.
///
/// It is checked when the policy is built. A setter replaces what was set before.
#[derive(Clone, Debug, Serialize)]
#[must_use]
pub struct Rule {
    pub(crate) id: String,
    pub(crate) effect: Effect,
    #[serde(flatten)]
    pub(crate) selection: Selection,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) when: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    approvers: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) reason: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) private_network: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    remember: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    quorum: Option<u32>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    passkey: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) bar_issuer: bool,
}

impl Rule {
    /// A rule with this effect. It still needs actions and resources.
    pub fn new(id: impl Into<String>, effect: Effect) -> Self {
        Self {
            id: id.into(),
            effect,
            selection: Selection::default(),
            when: None,
            approvers: None,
            reason: None,
            private_network: false,
            remember: None,
            quorum: None,
            passkey: false,
            bar_issuer: false,
        }
    }

    /// A rule that lets calls run.
    pub fn allow(id: impl Into<String>) -> Self {
        Self::new(id, Effect::Allow)
    }

    /// A rule that has a person approve calls first.
    pub fn ask(id: impl Into<String>) -> Self {
        Self::new(id, Effect::Ask)
    }

    /// A rule that refuses calls.
    pub fn deny(id: impl Into<String>) -> Self {
        Self::new(id, Effect::Deny)
    }

    /// The actions that it is about, such as `fs:read`, or `fs:*` for a family.
    pub fn actions(mut self, actions: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.selection.actions = strings(actions);
        self
    }

    /// Patterns for the resources that it is about.
    pub fn resources(mut self, patterns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.selection.resources = Some(strings(patterns));
        self
    }

    /// Patterns for resources that it is not about after all.
    pub fn except(mut self, patterns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.selection.except = strings(patterns);
        self
    }

    /// The agents that it is about. Left out: all.
    pub fn agents(mut self, agents: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.selection.agents = Some(strings(agents));
        self
    }

    /// A CEL condition over `args`, `facts`, `claims`, `agent`, `action` and `resource`.
    pub fn when(mut self, condition: impl Into<String>) -> Self {
        self.when = Some(condition.into());
        self
    }

    /// The people who may answer an ask rule. Left out: anyone with the role.
    pub fn approvers(mut self, people: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.approvers = Some(strings(people));
        self
    }

    /// How many different people must approve. Left out: one.
    pub fn quorum(mut self, people: u32) -> Self {
        self.quorum = Some(people);
        self
    }

    /// Whether each approval must be signed with a passkey.
    pub fn passkey(mut self, required: bool) -> Self {
        self.passkey = required;
        self
    }

    /// Whether the person who issued the caller's mandate is barred from deciding.
    pub fn bar_issuer(mut self, barred: bool) -> Self {
        self.bar_issuer = barred;
        self
    }

    /// Why it exists. A refused agent and an approver are both told.
    pub fn reason(mut self, reason: impl Into<String>) -> Self {
        self.reason = Some(reason.into());
        self
    }

    /// Whether it reaches private addresses that its patterns do not spell out.
    pub fn private_network(mut self, reaches: bool) -> Self {
        self.private_network = reaches;
        self
    }

    /// Whether an approver may have a yes to an ask rule remembered. Left out: yes, unless the
    /// rule has a condition, several approvers or a passkey.
    pub fn remember(mut self, remember: bool) -> Self {
        self.remember = Some(remember);
        self
    }
}

/// A rule that has passed every check.
pub(crate) struct CheckedRule {
    pub(crate) id: Arc<str>,
    pub(crate) written: Rule,
    pub(crate) selector: Selector,
    pub(crate) condition: Option<Condition>,
    /// What it demands, if it asks.
    pub(crate) ask: Option<Ask>,
}

impl CheckedRule {
    pub(crate) fn new(rule: &Rule, known: &Known) -> Result<Self, Fault> {
        let selector = Selector::compile(&rule.selection, known)?;
        if rule.selection.resources.is_none() {
            return Err(Fault::new("resources", "none is listed; write [\"**\"] for all"));
        }
        check_private_network(rule, &selector)?;
        let agents = selector.agents.as_ref().or(known.agents.as_ref());
        let condition = rule.when.as_deref().map(|text| {
            Condition::compile(text, &selector.actions, agents)
                .map_err(|message| Fault::new("when", message))
        });
        Ok(Self {
            id: rule.id.as_str().into(),
            condition: condition.transpose()?,
            ask: demand(rule, known)?,
            written: rule.clone(),
            selector,
        })
    }

    pub(crate) fn effect(&self) -> Effect {
        self.written.effect
    }

    pub(crate) fn how_to_match(&self) -> Match {
        if self.effect() == Effect::Allow { Match::Surely } else { Match::Possibly }
    }

    /// What comes of its condition, if it has one.
    pub(crate) fn outcome(&self, query: &Query<'_>) -> Option<ConditionOutcome> {
        let condition = self.condition.as_ref().filter(|_| !sabotage::bypassed("conditions"));
        condition.map(|condition| condition.evaluate(query))
    }

    pub(crate) fn applies(&self, query: &Query<'_>) -> bool {
        self.outcome(query).is_none_or(|outcome| outcome.applies(self.effect()))
    }
}

fn demand(rule: &Rule, known: &Known) -> Result<Option<Ask>, Fault> {
    if rule.effect != Effect::Ask {
        let message = "only a rule that asks has this; remove it, or set effect = \"ask\"";
        let for_asking = [
            ("approvers", rule.approvers.is_some()),
            ("remember", rule.remember.is_some()),
            ("quorum", rule.quorum.is_some()),
            ("passkey", rule.passkey),
            ("bar_issuer", rule.bar_issuer),
        ];
        let stray = for_asking.into_iter().find(|(_, is_set)| *is_set);
        return stray.map_or(Ok(None), |(field, _)| Err(Fault::new(field, message)));
    }
    let approvers = match &rule.approvers {
        Some(names) => Vec::from_iter(check_names("approvers", names, known.approvers.as_ref())?),
        None => Vec::new(),
    };
    let quorum = check_quorum(rule.quorum.unwrap_or(1), &approvers, known)?;
    let is_plain = rule.when.is_none() && approvers.len() <= 1 && quorum == 1 && !rule.passkey;
    Ok(Some(Ask {
        rememberable: rule.remember.unwrap_or(is_plain),
        approvers,
        reason: rule.reason.clone(),
        quorum,
        passkey: rule.passkey,
        ..Ask::new(&rule.id, hash_of(rule))
    }))
}

fn check_quorum(quorum: u32, named: &[String], known: &Known) -> Result<u32, Fault> {
    let eligible = match (named.len(), &known.approvers) {
        (0, Some(declared)) if !known.outside_approvers => declared.len(),
        (0, _) => usize::MAX,
        (named, _) => named,
    };
    match quorum {
        0 => Err(Fault::new("quorum", "write 1 or more, or set effect = \"allow\"")),
        2.. if quorum as usize > eligible => {
            let message = format!("only {eligible} may approve; lower it, or add approvers");
            Err(Fault::new("quorum", message))
        }
        _ => Ok(quorum),
    }
}

fn check_private_network(rule: &Rule, selector: &Selector) -> Result<(), Fault> {
    if rule.private_network {
        let is_network = |action: &lictor_core::Action| Syntax::of(action.as_str()).is_network();
        let message = if rule.effect == Effect::Deny {
            "a deny rule covers private addresses already; remove it"
        } else if !selector.actions.iter().any(is_network) {
            "none of the rule's actions uses the network; remove it"
        } else {
            return Ok(());
        };
        return Err(Fault::new("private_network", message));
    }
    let range = selector.resources.iter().find(|pattern| pattern.is_private_range());
    let Some(range) = range.filter(|_| rule.effect == Effect::Allow) else { return Ok(()) };
    let item = rule.selection.resources.iter().flatten().take_while(|text| *text != range.as_str());
    let message = format!("\"{range}\" has only private addresses; set private_network = true");
    Err(Fault::at("resources", item.count(), message))
}

/// Hashes structs and lists, whose order of fields no feature of `serde_json` can change.
pub(crate) fn hash_of(written: &impl Serialize) -> Digest {
    // Only a map with keys that are not strings fails to serialise, and there is none.
    Digest::of(serde_json::to_vec(written).unwrap_or_default())
}
