//! A ceiling as steps, for an outline.

use lictor_core::Action;

use super::{Ceiling, Limit};
use crate::actions::{self, Syntax};
use crate::pattern::{Resource, Step};

impl Ceiling {
    /// For each limit, the steps of each entry that it has for this action.
    pub(crate) fn steps(&self, action: &Action) -> impl Iterator<Item = Vec<Vec<Step<'_>>>> {
        let syntax = Syntax::of(action.as_str());
        self.limits.iter().map(move |limit| match limit {
            Limit::Patterns(entries) => entries
                .iter()
                .filter(|entry| actions::names(&entry.actions, action))
                .filter_map(|entry| entry.pattern.steps())
                .collect(),
            Limit::Exactly(capabilities) => capabilities
                .iter()
                .filter(|capability| capability.action == *action)
                .filter_map(|capability| Resource::read(syntax, &capability.resource).into_steps())
                .collect(),
        })
    }
}
