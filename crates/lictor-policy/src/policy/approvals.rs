//! Who may answer an ask, and when a remembered answer serves.

use lictor_core::{Ask, Call, CallState, Capability, Grant, Person, Role, Timestamp};

use crate::{Pattern, Policy};

impl Policy {
    /// Whether `person` may answer an ask: by its rule as it now stands, or as it stood if it is
    /// gone. Where the policy declares its approvers, the person must be one of them too,
    /// unless it admits outsiders. Whoever the ask bars may not.
    #[doc(hidden)]
    pub fn admits(&self, ask: &Ask, person: &str) -> bool {
        let named = self.named_approvers(ask);
        let is_declared = self.known.approvers.as_ref().is_none_or(|all| all.contains(person));
        let is_eligible = match named {
            [] => is_declared || self.known.outside_approvers,
            _ => is_declared && named.iter().any(|name| name == person),
        };
        is_eligible && ask.barred.as_deref() != Some(person)
    }

    /// The asks of a waiting call that this person may still answer, and has not.
    #[doc(hidden)]
    pub fn asks_left_to(&self, person: &Person, call: &Call, now: Timestamp) -> Vec<Ask> {
        let is_open = call.state == CallState::Parked
            && call.expires_at.is_none_or(|end| now < end)
            && person.has(Role::Approver);
        let is_theirs = |ask: &&Ask| {
            let name = person.name();
            is_open && self.admits(ask, name) && call.answered_by(ask).all(|other| other != name)
        };
        call.open_asks().filter(is_theirs).cloned().collect()
    }

    /// All who are known by name and may answer an ask.
    #[doc(hidden)]
    pub fn waiting_for(&self, ask: &Ask) -> Vec<String> {
        let mut people = match &self.known.approvers {
            Some(all) => Vec::from_iter(all.iter().cloned()),
            None => self.named_approvers(ask).to_vec(),
        };
        people.retain(|person| self.admits(ask, person));
        people
    }

    fn named_approvers<'a>(&'a self, ask: &'a Ask) -> &'a [String] {
        let place = self.rules.binary_search_by(|rule| (*rule.id).cmp(&ask.rule)).ok();
        &place.and_then(|place| self.rules[place].ask.as_ref()).unwrap_or(ask).approvers
    }
}

/// Whether a grant answers this ask for this capability. Its agent, expiry and uses are the
/// store's to check.
pub fn grant_covers(grant: &Grant, ask: &Ask, capability: &Capability) -> bool {
    ask.rememberable
        && ask.barred.as_ref() != Some(&grant.person)
        && grant.rule == ask.rule
        && grant.rule_hash == ask.rule_hash
        && grant.actions.contains(&capability.action)
        && Pattern::parse(&capability.action, &grant.pattern)
            .is_ok_and(|pattern| pattern.matches(&capability.resource))
}
