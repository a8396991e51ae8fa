//! The people who oversee agents.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a person may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// Approves and denies calls, and revokes grants.
    Approver,
    /// Resolves unknown outcomes, revokes grants, and reads metrics.
    Operator,
    /// Reads calls, budgets and the journal, and changes nothing.
    Auditor,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Approver => "approver",
            Self::Operator => "operator",
            Self::Auditor => "auditor",
        })
    }
}

/// How the host knew who a person was.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Authentication {
    /// They gave their token.
    #[default]
    Token,
    /// They signed in with an OpenID Connect provider.
    Oidc,
    /// They opened the link that was sent to them for one call.
    Link,
    /// They signed one decision with their passkey.
    Passkey,
}

/// A person whom the host has authenticated. Never make one from what an agent says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Person {
    name: String,
    roles: Vec<Role>,
    authentication: Authentication,
}

impl Person {
    /// Vouches for a person and their roles.
    pub fn new(name: impl Into<String>, roles: impl IntoIterator<Item = Role>) -> Self {
        let roles = roles.into_iter().collect();
        Self { name: name.into(), roles, authentication: Authentication::Token }
    }

    /// Says how they were authenticated, for the journal. Left out: by a token.
    #[must_use]
    pub fn authenticated_by(mut self, authentication: Authentication) -> Self {
        self.authentication = authentication;
        self
    }

    /// How they were authenticated.
    pub fn authentication(&self) -> Authentication {
        self.authentication
    }

    /// The name that rules and the journal use.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the person has this role.
    pub fn has(&self, role: Role) -> bool {
        self.roles.contains(&role)
    }
}
