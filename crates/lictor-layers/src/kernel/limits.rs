//! The bounds on what callers can make a kernel keep or wait for.

use std::time::Duration;

/// A kernel's limits. Start from the default and change fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// How long a parked call can be approved and run. A day by default.
    pub expire_after: Duration,
    /// How long a caller in this process waits for a person. A minute by default.
    pub approval_wait: Duration,
    /// How many calls one agent may have parked. 1,000 by default.
    pub parked_per_agent: u32,
    /// How many of one agent's refusals are journaled one by one in a minute; the rest are
    /// journaled as counts. 1,000 by default.
    pub refusals_per_minute: u32,
    /// How long the journal keeps payloads before it erases them. 90 days by default.
    pub retain_payloads: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            expire_after: Duration::from_hours(24),
            approval_wait: Duration::from_mins(1),
            parked_per_agent: 1000,
            refusals_per_minute: 1000,
            retain_payloads: Duration::from_hours(90 * 24),
        }
    }
}
