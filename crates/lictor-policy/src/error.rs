//! What is wrong with a pattern or a policy, and where.

use std::fmt;

/// A pattern or a ceiling entry that is malformed, or could never match.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct PatternError {
    /// The cause and the fix.
    pub message: String,
    /// Which of a ceiling's entries is at fault, counted from 0.
    pub entry: Option<usize>,
}

/// The kind of thing that a [`PolicyError`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PolicyPart {
    /// A rule.
    Rule,
    /// A budget.
    Budget,
    /// The declaration of a team's own action.
    Action,
    /// A team's own decider.
    Decider,
}

impl fmt::Display for PolicyPart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Rule => "rule",
            Self::Budget => "budget",
            Self::Action => "action",
            Self::Decider => "decider",
        })
    }
}

/// Why a policy did not load, with enough to find the line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{part} \"{id}\", {field}: {message}")]
#[non_exhaustive]
pub struct PolicyError {
    /// The kind of thing that is at fault.
    pub part: PolicyPart,
    /// Its place among those of its kind, counted from 0 in the order given.
    pub index: usize,
    /// Its id or name.
    pub id: String,
    /// The field at fault, as a configuration file names it. It may have been left out.
    pub field: &'static str,
    /// The place in that field's list, counted from 0, if one item is at fault.
    pub item: Option<usize>,
    /// The cause and the fix.
    pub message: String,
}

/// A [`PolicyError`] that does not know yet which rule or budget it is in.
#[derive(Debug)]
pub(crate) struct Fault {
    field: &'static str,
    item: Option<usize>,
    message: String,
}

impl Fault {
    pub(crate) fn new(field: &'static str, message: impl Into<String>) -> Self {
        Self { field, item: None, message: message.into() }
    }

    pub(crate) fn at(field: &'static str, item: usize, message: impl Into<String>) -> Self {
        Self { field, item: Some(item), message: message.into() }
    }

    pub(crate) fn within(self, part: PolicyPart, index: usize, id: &str) -> PolicyError {
        let Self { field, item, message } = self;
        PolicyError { part, index, id: id.to_owned(), field, item, message }
    }
}
