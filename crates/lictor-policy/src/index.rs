//! Finds the rules that match a capability without looking at the rest.

use std::collections::BTreeMap;

use lictor_core::Action;

use crate::Pattern;
use crate::pattern::Resource;
use crate::rule::CheckedRule;
use crate::trie::Trie;

/// Rules by action, then by agent, then by the literal start of each pattern.
pub(crate) struct Index {
    actions: BTreeMap<Action, ActionIndex>,
}

#[derive(Default)]
struct ActionIndex {
    /// Every rule with this action.
    rules: Vec<usize>,
    /// The rules for a single agent. Filing a rule under each of many would multiply its size.
    personal: BTreeMap<String, Trie<Entry>>,
    shared: Trie<Entry>,
}

/// One pattern of one rule.
pub(crate) struct Entry {
    /// The rule's place among those that the index was made from.
    pub(crate) rule: usize,
    pub(crate) pattern: Pattern,
}

impl Index {
    pub(crate) fn new(rules: &[CheckedRule]) -> Self {
        let mut actions = BTreeMap::<_, ActionIndex>::new();
        for (rule, CheckedRule { selector, .. }) in rules.iter().enumerate() {
            let agents = selector.agents.as_ref().filter(|agents| agents.len() == 1);
            for action in &selector.actions {
                let index = actions.entry(action.clone()).or_default();
                index.rules.push(rule);
                let trie = match agents.and_then(|agents| agents.first()) {
                    Some(agent) => index.personal.entry(agent.clone()).or_default(),
                    None => &mut index.shared,
                };
                for pattern in selector.patterns_for(action) {
                    for key in pattern.keys() {
                        trie.insert(&key, Entry { rule, pattern: pattern.clone() });
                    }
                }
            }
        }
        Self { actions }
    }

    pub(crate) fn rules_with(&self, action: &Action) -> &[usize] {
        self.actions.get(action).map_or(&[], |index| &index.rules)
    }

    /// Visits every entry that matches, perhaps more than once, and some that do not.
    pub(crate) fn search<'i>(
        &'i self,
        agent: &str,
        action: &Action,
        resource: &Resource<'_>,
        mut visit: impl FnMut(&'i Entry),
    ) {
        let Some(index) = self.actions.get(action) else { return };
        for trie in index.personal.get(agent).into_iter().chain([&index.shared]) {
            resource.search(trie, &mut visit);
        }
    }
}
