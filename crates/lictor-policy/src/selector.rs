//! Which calls a rule or a budget is about: its actions, resources and agents.

use std::collections::BTreeSet;

use lictor_core::Action;
use serde::{Deserialize, Serialize};

use crate::Pattern;
use crate::actions::{self, Syntax};
use crate::error::Fault;
use crate::pattern::{Match, Resource};
use crate::suggest::suggest;

/// The names that a policy may use. Where a set is `None`, any name is accepted.
#[derive(Debug)]
pub(crate) struct Known {
    pub(crate) actions: Vec<Action>,
    pub(crate) agents: Option<BTreeSet<String>>,
    pub(crate) approvers: Option<BTreeSet<String>>,
    /// Whether people who are not among `approvers` may answer the rules that name nobody.
    pub(crate) outside_approvers: bool,
}

/// A selector as it was written.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Selection {
    pub(crate) actions: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) resources: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) except: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) agents: Option<Vec<String>>,
}

pub(crate) struct Selector {
    pub(crate) actions: Vec<Action>,
    /// Each written pattern, once for every syntax of these actions that it fits.
    pub(crate) resources: Vec<Pattern>,
    pub(crate) except: Vec<Pattern>,
    pub(crate) agents: Option<BTreeSet<String>>,
}

impl Selector {
    pub(crate) fn compile(written: &Selection, known: &Known) -> Result<Self, Fault> {
        let actions = expand(&written.actions, &known.actions)?;
        let mut syntaxes = Vec::new();
        for syntax in actions.iter().map(|action| Syntax::of(action.as_str())) {
            if !syntaxes.contains(&syntax) {
                syntaxes.push(syntax);
            }
        }
        let resources = match &written.resources {
            None => parse_patterns("resources", &["**".to_owned()], &syntaxes)?,
            Some(texts) if texts.is_empty() => {
                return Err(Fault::new("resources", "the list is empty; write [\"**\"] for all"));
            }
            Some(texts) => parse_patterns("resources", texts, &syntaxes)?,
        };
        for (item, action) in written.actions.iter().enumerate() {
            if !resources.iter().any(|pattern| pattern.syntax() == Syntax::of(action)) {
                let message = format!("no resource here fits \"{action}\"; add one, or remove it");
                return Err(Fault::at("actions", item, message));
            }
        }
        let except = parse_patterns("except", &written.except, &syntaxes)?;
        if resources.iter().all(|resource| except.iter().any(|wide| wide.covers(resource))) {
            return Err(Fault::new("except", "it takes away every resource; narrow it"));
        }
        let agents = written.agents.as_deref();
        let agents = agents.map(|names| check_names("agents", names, known.agents.as_ref()));
        Ok(Self { actions, resources, except, agents: agents.transpose()? })
    }

    pub(crate) fn has_agent(&self, agent: &str) -> bool {
        self.agents.as_ref().is_none_or(|agents| agents.contains(agent))
    }

    /// Whether `pattern`, one of its own, takes in a resource that no exception takes out.
    pub(crate) fn selects(&self, pattern: &Pattern, resource: &Resource<'_>, how: Match) -> bool {
        let takes_out = |except: &Pattern| {
            except.syntax() == pattern.syntax() && except.test(resource, how.opposite())
        };
        pattern.test(resource, how) && !self.except.iter().any(takes_out)
    }

    pub(crate) fn patterns_for(&self, action: &Action) -> impl Iterator<Item = &Pattern> {
        let syntax = self.actions.contains(action).then(|| Syntax::of(action.as_str()));
        self.resources.iter().filter(move |pattern| Some(pattern.syntax()) == syntax)
    }

    pub(crate) fn selects_every_resource(&self) -> bool {
        self.except.is_empty() && self.resources.iter().any(Pattern::is_everything)
    }
}

pub(crate) fn strings(items: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    items.into_iter().map(Into::into).collect()
}

/// Checks the `agents` or `approvers` of a rule or a budget.
pub(crate) fn check_names(
    field: &'static str,
    names: &[String],
    known: Option<&BTreeSet<String>>,
) -> Result<BTreeSet<String>, Fault> {
    if names.is_empty() {
        return Err(Fault::new(field, "the list is empty; name someone, or leave it out for all"));
    }
    for (item, name) in names.iter().enumerate() {
        let fix = match known {
            _ if name == "*" || name.is_empty() => "leave the list out to mean all".to_owned(),
            Some(known) if !known.contains(name) => suggest(name, known.iter().map(String::as_str)),
            _ => continue,
        };
        return Err(Fault::at(field, item, format!("\"{name}\" is not among the {field}; {fix}")));
    }
    Ok(names.iter().cloned().collect())
}

fn expand(written: &[String], known: &[Action]) -> Result<Vec<Action>, Fault> {
    if written.is_empty() {
        return Err(Fault::new("actions", "none is listed; name one, such as \"fs:read\""));
    }
    let mut expanded = Vec::new();
    for (item, name) in written.iter().enumerate() {
        let mut named = known.iter().filter(|action| actions::names(name, action)).peekable();
        if named.peek().is_none() {
            return Err(Fault::at("actions", item, actions::unknown(name, known)));
        }
        for action in named {
            if !expanded.contains(action) {
                expanded.push(action.clone());
            }
        }
    }
    Ok(expanded)
}

fn parse_patterns(
    field: &'static str,
    texts: &[String],
    syntaxes: &[Syntax],
) -> Result<Vec<Pattern>, Fault> {
    let mut patterns = Vec::new();
    for (item, text) in texts.iter().enumerate() {
        let mut causes = Vec::new();
        for syntax in syntaxes {
            match Pattern::in_syntax(*syntax, text) {
                Ok(pattern) => patterns.push(pattern),
                Err(cause) => causes.push(cause),
            }
        }
        if causes.len() == syntaxes.len() {
            causes.dedup();
            return Err(Fault::at(field, item, causes.join(". Or: ")));
        }
    }
    Ok(patterns)
}
