//! Whether a caller may act at all: suspensions and mandates.

use crate::{Authentication, GrantId, Mandate, Suspension};

/// The most ancestors that a mandate may have.
pub const DEEPEST_MANDATE: usize = 8;
/// The most mandates that may be issued below one.
pub const MOST_DESCENDANTS: u32 = 10_000;

/// A change to who may act. Making one that is already made succeeds, and writes nothing.
#[derive(Clone, Debug)]
pub enum Ruling {
    /// Refuses all that the agent sends from now on.
    Suspend(Suspension),
    /// Lifts this agent's suspension.
    Reinstate(String),
    /// Stores a mandate, unless an ancestor has ended.
    Issue(Box<Mandate>),
    /// Ends the mandate with this id, its descendants, and the calls that wait under them.
    Revoke(String),
}

/// The person behind a ruling, and how they were authenticated.
pub type Ruler = Option<(String, Authentication)>;

/// What an open call rests on, apart from the policy.
#[derive(Clone, Debug)]
pub struct Footing {
    /// Its agent.
    pub agent: String,
    /// Its mandate, after that one's ancestors.
    pub mandates: Vec<String>,
    /// The remembered grants that it used.
    pub grants: Vec<GrantId>,
}
