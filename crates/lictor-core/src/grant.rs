//! A person's yes, remembered within limits.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Action, CallId, Digest, MalformedId};

/// The name of a remembered grant, such as `g_42`: the number of the journal record that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct GrantId(#[doc(hidden)] pub i64);

impl fmt::Display for GrantId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("g_{}", self.0))
    }
}

impl FromStr for GrantId {
    type Err = MalformedId;

    fn from_str(text: &str) -> Result<Self, MalformedId> {
        text.strip_prefix("g_").and_then(|number| number.parse().ok()).map(Self).ok_or(MalformedId)
    }
}

impl From<GrantId> for String {
    fn from(id: GrantId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for GrantId {
    type Error = MalformedId;

    fn try_from(text: String) -> Result<Self, MalformedId> {
        text.parse()
    }
}

/// Answers one ask rule for one agent's later calls, until its time or its uses run out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Grant {
    /// The grant's name.
    pub id: GrantId,
    /// The only agent that it serves.
    pub agent: String,
    /// Who gave it.
    pub person: String,
    /// The call with which it was given.
    pub call_id: CallId,
    /// The rule that it answers.
    pub rule: String,
    /// That rule as it was written. Once the rule is edited, the grant no longer applies.
    pub rule_hash: Digest,
    /// The actions that it covers.
    pub actions: Vec<Action>,
    /// The resources that it covers.
    pub pattern: String,
    /// When it ends, if it is limited by time.
    pub expires_at: Option<Timestamp>,
    /// How many more calls it serves, if it is limited by count.
    pub uses_left: Option<u32>,
}

impl Grant {
    #[doc(hidden)]
    pub fn new(
        id: GrantId,
        call: &crate::Call,
        person: &str,
        terms: crate::store::GrantTerms,
    ) -> Self {
        Self {
            id,
            agent: call.agent.clone(),
            person: person.to_owned(),
            call_id: call.id,
            rule: terms.rule,
            rule_hash: terms.rule_hash,
            actions: terms.actions,
            pattern: terms.pattern,
            expires_at: terms.expires_at,
            uses_left: terms.uses,
        }
    }
}
