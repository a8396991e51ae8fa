//! Connector addresses: URLs that stand for an agent, for clients that cannot send a token.

use jiff::Timestamp;

use crate::Digest;

/// An agent's one address, as far as it is kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Connector {
    /// The agent that it stands for.
    pub agent: String,
    /// The hash of its secret.
    pub hash: Digest,
    /// Who made it.
    pub person: String,
    /// When.
    pub created_at: Timestamp,
}
