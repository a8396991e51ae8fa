//! Counts failed sign-ins by address, and slows guessing where there have been too many.
//!
//! Refusing only the wrong tokens would slow nobody, since a right guess would still get in at once.
//! Refusing them all would let one bad client lock out its neighbours. So at such an address a token
//! that is short enough to guess waits for a turn before it is looked at, right or wrong.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use lictor_core::sabotage;
use tokio::time::{Instant, sleep_until};

use super::{AuthError, Peer};

/// A token of this length is taken to be beyond guessing, and never waits.
const UNGUESSABLE: usize = 32;
const BETWEEN_TURNS: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(2);
/// Addresses past this many share one count.
const ADDRESSES: usize = 4096;
const MINUTE: Duration = Duration::from_secs(60);
pub(crate) const DEFAULT_FAILURES: NonZeroU32 = NonZeroU32::new(40).unwrap();

/// Clones share their counts.
#[derive(Clone)]
pub(super) struct Attempts {
    /// How long it takes for one failure to be forgotten.
    cost: Duration,
    counts: Arc<Mutex<HashMap<Peer, Count>>>,
}

struct Count {
    /// When the last of its failures will have been forgotten.
    clear_at: Instant,
    /// Until then it is limited.
    limited_until: Instant,
    /// The next free turn for each length of token, so that guesses hold up few who are right.
    turns: [Instant; UNGUESSABLE],
}

impl Attempts {
    pub(super) fn new(failures_per_minute: NonZeroU32) -> Self {
        Self { cost: MINUTE / failures_per_minute.get(), counts: Arc::default() }
    }

    pub(super) fn inherit(&mut self, old: &Self) {
        self.counts = Arc::clone(&old.counts);
    }

    /// Returns at once unless the token is short and its address is limited.
    pub(super) async fn wait_for_turn(&self, peer: Peer, token: &str) -> Result<(), AuthError> {
        if token.len() < UNGUESSABLE
            && let Some(turn) = self.take_turn(peer, token.len())?
        {
            sleep_until(turn).await;
        }
        Ok(())
    }

    fn take_turn(&self, peer: Peer, length: usize) -> Result<Option<Instant>, AuthError> {
        let (mut counts, now) = (self.lock(), Instant::now());
        let key = counted_as(&counts, peer);
        let Some(count) = counts.get_mut(&key).filter(|count| count.limited_until > now) else {
            return Ok(None);
        };
        let turn = count.turns[length].max(now);
        if turn > now + LONGEST_WAIT {
            return Err(AuthError::Limited { seconds: LONGEST_WAIT.as_secs() });
        }
        count.turns[length] = turn + BETWEEN_TURNS;
        Ok(Some(turn))
    }

    /// Counts a failure, and gives its answer.
    pub(super) fn fail(&self, peer: Peer) -> AuthError {
        let (mut counts, now) = (self.lock(), Instant::now());
        if counts.len() >= ADDRESSES && !counts.contains_key(&peer) {
            counts.retain(|_, count| count.clear_at > now);
        }
        let key = counted_as(&counts, peer);
        let fresh = || Count { clear_at: now, limited_until: now, turns: [now; UNGUESSABLE] };
        let count = counts.entry(key).or_insert_with(fresh);
        let clear_at = count.clear_at.max(now) + self.cost;
        let excess = clear_at.saturating_duration_since(now + MINUTE);
        if excess.is_zero() || sabotage::bypassed("sign-in-limit") {
            count.clear_at = clear_at;
            return AuthError::Unknown;
        }
        if count.limited_until <= now {
            tracing::warn!(address = %peer, "too many sign-ins have failed from one address");
        }
        count.limited_until = count.clear_at;
        AuthError::Limited { seconds: excess.as_secs() + 1 }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<Peer, Count>> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Default for Attempts {
    fn default() -> Self {
        Self::new(DEFAULT_FAILURES)
    }
}

fn counted_as(counts: &HashMap<Peer, Count>, peer: Peer) -> Peer {
    if counts.len() < ADDRESSES || counts.contains_key(&peer) { peer } else { Peer::UNKNOWN }
}

#[cfg(test)]
mod tests;
