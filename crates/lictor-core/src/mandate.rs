//! What an agent has been given beyond the rules, and what has been taken from it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A delegation to an agent, as the store keeps it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Mandate {
    /// Its name, such as `m_1a2f3e5c9d04f0c9e21`.
    pub id: String,
    /// The agent whose rules apply. A sub-agent acts as the same one.
    pub agent: String,
    /// What its issuer calls the holder.
    pub holder: Option<String>,
    /// The mandates that it descends from, the first one first.
    pub ancestors: Vec<String>,
    /// The person who issued the first of that line, if one signed for it.
    pub issuer: Option<String>,
    /// Its own ceiling, as `ACTION PATTERN` entries. Its ancestors' ceilings apply too.
    pub allow: Vec<String>,
    /// Its own budgets, as they were written. Its ancestors' budgets apply too.
    #[doc(hidden)]
    pub budgets: Value,
    /// What conditions read as `claims`.
    pub claims: Value,
    /// When it was issued.
    pub issued_at: Timestamp,
    /// When it ends.
    pub expires_at: Timestamp,
    /// When it, or an ancestor, was revoked.
    pub revoked_at: Option<Timestamp>,
    /// How many mandates have been issued below it.
    #[doc(hidden)]
    pub descendants: u32,
}

impl Mandate {
    #[doc(hidden)]
    pub const ID_LENGTH: usize = 21;

    /// The first of a line, which allows nothing yet.
    #[doc(hidden)]
    pub fn new(id: String, agent: String, issued_at: Timestamp, expires_at: Timestamp) -> Self {
        Self {
            id,
            agent,
            holder: None,
            ancestors: Vec::new(),
            issuer: None,
            allow: Vec::new(),
            budgets: Value::Array(Vec::new()),
            claims: Value::Object(serde_json::Map::new()),
            issued_at,
            expires_at,
            revoked_at: None,
            descendants: 0,
        }
    }

    /// Why it no longer serves, if it does not.
    #[doc(hidden)]
    pub fn ended(&self, now: Timestamp) -> Option<String> {
        match self.revoked_at {
            Some(time) => Some(format!("The mandate {} was revoked at {time}.", self.id)),
            None => (self.expires_at <= now)
                .then(|| format!("The mandate {} expired at {}.", self.id, self.expires_at)),
        }
    }
}

/// An agent that may do nothing until a person reinstates it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Suspension {
    /// Which agent.
    pub agent: String,
    /// Who suspended it.
    pub person: String,
    /// Why, in their words.
    pub reason: Option<String>,
    /// Since when.
    pub since: Timestamp,
}

impl Suspension {
    #[doc(hidden)]
    pub fn new(agent: String, person: String, reason: Option<String>, since: Timestamp) -> Self {
        Self { agent, person, reason, since }
    }
}
