//! The rules as they are told to one caller. Nothing is decided by this.

use lictor_core::Action;
use serde::Serialize;

use crate::rule::CheckedRule;
use crate::{Caller, Effect, Policy, actions};

/// The part of a rule that bears on a caller.
#[derive(Clone, Debug, Serialize)]
#[doc(hidden)]
pub struct Bearing {
    pub rule: String,
    #[serde(skip)]
    pub effect: Effect,
    pub actions: Vec<String>,
    pub resources: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub except: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Policy {
    /// The rules about this caller's agent, less what plainly lies outside its ceiling.
    #[doc(hidden)]
    pub fn bearing_on(&self, caller: &Caller) -> Vec<Bearing> {
        let own = self.rules.iter().filter(|rule| rule.selector.has_agent(caller.agent()));
        own.filter_map(|rule| bearing(rule, caller)).collect()
    }

    /// Whether a call that no rule matches is parked, and not refused.
    #[doc(hidden)]
    pub fn asks_by_default(&self) -> bool {
        self.ask_by_default
    }

    /// The actions that `ACTION PATTERN` entries name, or the fix for one that names none.
    #[doc(hidden)]
    pub fn actions_in(&self, entries: &[String]) -> Result<Vec<Action>, String> {
        let known = &self.known.actions;
        let written =
            Vec::from_iter(entries.iter().filter_map(|one| one.split_whitespace().next()));
        let is_unknown = |name: &&&str| !known.iter().any(|action| actions::names(name, action));
        if let Some(name) = written.iter().find(is_unknown) {
            return Err(actions::unknown(name, known));
        }
        let is_named = |action: &&Action| written.iter().any(|name| actions::names(name, action));
        Ok(known.iter().filter(is_named).cloned().collect())
    }

    /// The fix for the name of an agent that is not declared, if this is one.
    #[doc(hidden)]
    pub fn check_agent(&self, name: &str) -> Result<(), String> {
        match &self.known.agents {
            Some(known) if !known.contains(name) => {
                let fix = crate::suggest::suggest(name, known.iter().map(String::as_str));
                Err(format!("there is no agent {name:?}; {fix}"))
            }
            _ => Ok(()),
        }
    }

    /// The agents that are declared, in order of name.
    #[doc(hidden)]
    pub fn agents(&self) -> impl Iterator<Item = &str> {
        self.known.agents.iter().flatten().map(String::as_str)
    }
}

fn bearing(rule: &CheckedRule, caller: &Caller) -> Option<Bearing> {
    let (mut actions, mut resources) = (Vec::new(), Vec::new());
    let note = |list: &mut Vec<String>, item: &str| {
        if !list.iter().any(|known| known == item) {
            list.push(item.to_owned());
        }
    };
    for action in &rule.selector.actions {
        for pattern in rule.selector.patterns_for(action) {
            if caller.ceiling().may_meet(action, pattern.as_str()) {
                note(&mut actions, action.as_str());
                note(&mut resources, pattern.as_str());
            }
        }
    }
    (!actions.is_empty()).then(|| Bearing {
        rule: rule.written.id.clone(),
        effect: rule.effect(),
        actions,
        resources,
        except: rule.written.selection.except.clone(),
        when: rule.written.when.clone(),
        reason: rule.written.reason.clone(),
    })
}
