//! The terms on which a yes is remembered.

use std::collections::BTreeSet;
use std::time::Duration;

use lictor_core::store::GrantTerms;
use lictor_core::{Ask, Call, Capability, Timestamp, later};
use lictor_policy::Pattern;
use serde::Deserialize;

/// Which later calls an approval also covers. It needs a limit of time, of count, or both.
#[derive(Clone, Debug)]
#[must_use]
pub struct Remember {
    pattern: String,
    lasts: Option<Duration>,
    uses: Option<u32>,
}

impl Remember {
    /// Covers the resources that match `pattern`, which must include the approved call's own.
    pub fn pattern(pattern: impl Into<String>) -> Self {
        Self { pattern: pattern.into(), lasts: None, uses: None }
    }

    /// Ends after this long.
    pub fn lasting(mut self, lasts: Duration) -> Self {
        self.lasts = Some(lasts);
        self
    }

    /// Ends after this many later calls.
    pub fn uses(mut self, uses: u32) -> Self {
        self.uses = Some(uses);
        self
    }

    /// One grant for each ask, or what is wrong with the terms.
    pub(super) fn terms(
        &self,
        call: &Call,
        asks: &[&Ask],
        now: Timestamp,
    ) -> Result<Vec<GrantTerms>, String> {
        if self.lasts.is_none() && self.uses.is_none() {
            return Err(
                "a remembered approval needs a limit: a time, a number of uses, or both".into()
            );
        }
        if self.lasts == Some(Duration::ZERO) || self.uses == Some(0) {
            return Err("a remembered approval's limit must be above zero".into());
        }
        asks.iter().map(|ask| self.terms_for(call, ask, now)).collect()
    }

    fn terms_for(&self, call: &Call, ask: &Ask, now: Timestamp) -> Result<GrantTerms, String> {
        if !ask.rememberable {
            return Err(format!(
                "the rule \"{}\" is answered one call at a time; approve without remembering, or \
                 give the rule remember = true",
                ask.rule
            ));
        }
        let asked = call.request.as_ref().map(|request| &request["asked"][&ask.rule]);
        let asked = asked.and_then(|asked| Vec::<Capability>::deserialize(asked).ok());
        let asked = asked.ok_or_else(|| call.why_not_waiting())?;
        let actions: BTreeSet<_> = asked.iter().map(|capability| &capability.action).collect();
        for &action in &actions {
            let pattern =
                Pattern::parse(action, &self.pattern).map_err(|error| error.to_string())?;
            let mut own = asked.iter().filter(|capability| capability.action == *action);
            if let Some(outside) = own.find(|capability| !pattern.matches(&capability.resource)) {
                return Err(format!("the pattern \"{}\" does not cover {outside}", self.pattern));
            }
        }
        Ok(GrantTerms {
            rule: ask.rule.clone(),
            rule_hash: ask.rule_hash,
            actions: actions.into_iter().cloned().collect(),
            pattern: self.pattern.clone(),
            expires_at: self.lasts.map(|lasts| later(now, lasts)),
            uses: self.uses,
        })
    }
}
