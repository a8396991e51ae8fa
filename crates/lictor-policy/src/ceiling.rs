//! The most that a caller may ask for.

mod outline;
mod steps;

use std::collections::BTreeSet;
use std::sync::Arc;

use lictor_core::{Action, Capability, sabotage};
use serde::{Deserialize, Serialize};

use crate::actions::{self, Syntax};
use crate::pattern::{Match, Resource};
use crate::{Pattern, PatternError};

/// The most that a caller may ask for, whatever the rules say. It narrows and never widens.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Ceiling {
    /// A capability must be within every one.
    limits: Arc<[Limit]>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Limit {
    Patterns(Arc<[Entry]>),
    Exactly(Arc<BTreeSet<Capability>>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
struct Entry {
    /// An action, or `family:*`.
    actions: String,
    pattern: Pattern,
}

impl Ceiling {
    /// A ceiling that admits everything, and leaves it all to the rules.
    pub fn unlimited() -> Self {
        Self::default()
    }

    /// A ceiling of `ACTION PATTERN` entries, such as `fs:* src/**`. With none, it admits nothing.
    pub fn parse(entries: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, PatternError> {
        let entries = entries.into_iter().enumerate().map(|(index, text)| {
            Entry::try_from(text.as_ref().to_owned())
                .map_err(|message| PatternError { message, entry: Some(index) })
        });
        Ok(Self { limits: Arc::new([Limit::Patterns(entries.collect::<Result<_, _>>()?)]) })
    }

    /// A ceiling of just these capabilities. A `*` in a resource is only a `*`.
    pub fn exactly(capabilities: impl IntoIterator<Item = Capability>) -> Self {
        Self { limits: Arc::new([Limit::Exactly(Arc::new(capabilities.into_iter().collect()))]) }
    }

    /// The ceiling that admits only what both of these do.
    #[must_use]
    pub fn narrow(&self, other: &Self) -> Self {
        match (&*self.limits, &*other.limits) {
            (_, []) => self.clone(),
            ([], _) => other.clone(),
            (own, others) => Self { limits: own.iter().chain(others).cloned().collect() },
        }
    }

    /// Whether a capability is within it.
    pub fn admits(&self, capability: &Capability) -> bool {
        if self.limits.is_empty() || sabotage::bypassed("ceiling") {
            return true;
        }
        let Capability { action, resource, .. } = capability;
        let resource = Resource::read(Syntax::of(action.as_str()), resource);
        self.limits.iter().all(|limit| match limit {
            Limit::Patterns(entries) => entries.iter().any(|entry| {
                actions::names(&entry.actions, action)
                    && entry.pattern.test(&resource, Match::Surely)
            }),
            Limit::Exactly(capabilities) => capabilities.contains(capability),
        })
    }

    /// The first of `narrower`'s entries that plainly reaches beyond this ceiling. Patterns cannot
    /// always be compared, so whoever is given both must still be held to both.
    #[doc(hidden)]
    pub fn first_beyond(&self, narrower: &Self) -> Option<String> {
        let entries = narrower.limits.iter().flat_map(|limit| match limit {
            Limit::Patterns(entries) => &entries[..],
            Limit::Exactly(_) => &[],
        });
        let is_within = |entry: &Entry| {
            self.limits.iter().all(|limit| match limit {
                Limit::Patterns(own) => entry
                    .each_action()
                    .iter()
                    .all(|action| own.iter().any(|wide| wide.takes_in(action, &entry.pattern))),
                Limit::Exactly(_) => false,
            })
        };
        entries.into_iter().find(|entry| !is_within(entry)).cloned().map(String::from)
    }

    /// False if it admits the action on no resource at all.
    pub(crate) fn may_admit(&self, action: &Action) -> bool {
        self.limits.iter().all(|limit| match limit {
            Limit::Patterns(entries) => {
                entries.iter().any(|entry| actions::names(&entry.actions, action))
            }
            Limit::Exactly(capabilities) => capabilities
                .iter()
                .any(|capability| capability.action == *action && self.admits(capability)),
        })
    }
}

impl Entry {
    /// A team's own `family:*` stands for itself, since its verbs are not known here.
    fn each_action(&self) -> Vec<Action> {
        let known =
            Vec::from_iter(actions::built_in().filter(|one| actions::names(&self.actions, one)));
        if known.is_empty() { vec![Action::from(self.actions.clone())] } else { known }
    }

    fn takes_in(&self, action: &Action, pattern: &Pattern) -> bool {
        let as_resource = Resource::read(pattern.syntax(), pattern.as_str());
        let crosses_more = pattern.as_str().contains("**") && !self.pattern.as_str().contains("**");
        actions::names(&self.actions, action)
            && (self.pattern.covers(pattern)
                || !crosses_more && self.pattern.test(&as_resource, Match::Surely))
    }
}

impl TryFrom<String> for Entry {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (actions, pattern) = text.trim().split_once(char::is_whitespace).ok_or_else(|| {
            format!("{text:?} is not an action and a pattern; write it as in \"fs:read src/**\"")
        })?;
        actions::check_spelling(actions)?;
        let pattern = Pattern::in_syntax(Syntax::of(actions), pattern.trim_start())?;
        Ok(Self { actions: actions.to_owned(), pattern })
    }
}

impl From<Entry> for String {
    fn from(entry: Entry) -> Self {
        format!("{} {}", entry.actions, entry.pattern)
    }
}
