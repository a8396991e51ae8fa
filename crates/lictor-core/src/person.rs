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

/// A person whom the host has authenticated. Never make one from what an agent says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Person {
    name: String,
    roles: Vec<Role>,
}

impl Person {
    /// Vouches for a person and their roles.
    pub fn new(name: impl Into<String>, roles: impl IntoIterator<Item = Role>) -> Self {
        Self { name: name.into(), roles: roles.into_iter().collect() }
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
