//! An identity provider's published keys, kept for a while, and the tokens that they sign.

mod published;
mod verify;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::OwnedMutexGuard;
use tokio::time::Instant;
use url::Url;

pub(super) use self::published::Published;
pub(super) use self::verify::{LONGEST_TOKEN, Verified};
use super::AuthError;
use super::backchannel::Backchannel;

/// However many tokens name a key that is not known, the provider is asked no more often.
const BETWEEN_FETCHES: Duration = Duration::from_secs(5);

#[derive(Clone, Debug)]
pub(crate) struct ProviderSettings {
    /// Compared with `iss` letter for letter.
    pub(crate) issuer: String,
    pub(crate) audiences: Vec<String>,
    /// Left out, it is discovered.
    pub(crate) jwks_url: Option<Url>,
    /// Older keys are fetched again before they are used.
    pub(crate) keys_refresh: Duration,
    /// Older keys are not used, even if there are no newer ones to be had.
    pub(crate) keys_expire_after: Duration,
    pub(crate) backchannel: Backchannel,
}

/// Clones share what has been fetched. Nothing is fetched until it is needed.
#[derive(Clone)]
pub(super) struct Provider(Arc<Shared>);

struct Shared {
    settings: ProviderSettings,
    cache: Mutex<Cache>,
    fetching: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Clone, Default)]
struct Cache {
    published: Option<(Instant, Arc<Published>)>,
    /// When the last fetch ended.
    tried: Option<Instant>,
    has_failed: bool,
}

impl Provider {
    pub(super) fn new(settings: &ProviderSettings) -> Self {
        let (cache, fetching) = Default::default();
        Self(Arc::new(Shared { settings: settings.clone(), cache, fetching }))
    }

    /// Keeps what `old` has fetched from the same place, so that a reload in an outage loses nothing.
    pub(super) fn inherit(&self, old: &Self) {
        let (now, then) = (&self.0.settings, &old.0.settings);
        if now.issuer == then.issuer && now.jwks_url == then.jwks_url {
            let cache = old.cache().clone();
            *self.cache() = cache;
        }
    }

    /// What the provider publishes, fetched again if it is old or not what is `wanted`.
    pub(super) async fn published(
        &self,
        wanted: impl Fn(&Published) -> bool,
    ) -> Result<Arc<Published>, AuthError> {
        let settings = &self.0.settings;
        let within = |age: Duration, cache: &Cache| {
            let (_, published) = cache.published.as_ref().filter(|(at, _)| at.elapsed() < age)?;
            wanted(published).then(|| Arc::clone(published))
        };
        let (asked, cache) = (Instant::now(), self.cache().clone());
        if let Some(fresh) = within(settings.keys_refresh, &cache) {
            return Ok(fresh);
        }
        // In an outage, those whom the old keys serve do not wait for each attempt to time out.
        if let Some(old) = within(settings.keys_expire_after, &cache).filter(|_| cache.has_failed) {
            if let Ok(turn) = Arc::clone(&self.0.fetching).try_lock_owned() {
                tokio::spawn(self.clone().fetch(turn, asked));
            }
            return Ok(old);
        }
        let turn = Arc::clone(&self.0.fetching).lock_owned().await;
        // In a task, so that a client cannot have fetch after fetch begun by hanging up.
        drop(tokio::spawn(self.clone().fetch(turn, asked)).await);
        let cache = self.cache().clone();
        let found = match cache.has_failed {
            true => within(settings.keys_expire_after, &cache),
            false => cache.published.map(|(_, published)| published),
        };
        found.ok_or_else(|| {
            AuthError::Unavailable(format!(
                "The keys of {} cannot be fetched; the host's log says why. Try again shortly.",
                settings.issuer
            ))
        })
    }

    async fn fetch(self, _turn: OwnedMutexGuard<()>, asked: Instant) {
        let settings = &self.0.settings;
        let pause = BETWEEN_FETCHES.min(settings.keys_refresh);
        if self.cache().tried.is_some_and(|tried| asked < tried + pause) {
            return;
        }
        let fetched = Published::fetch(settings).await;
        let (mut cache, now) = (self.cache(), Instant::now());
        (cache.tried, cache.has_failed) = (Some(now), fetched.is_err());
        match fetched {
            Ok(published) => cache.published = Some((now, Arc::new(published))),
            Err(why) => tracing::warn!("cannot fetch the keys of {}: {why}", settings.issuer),
        }
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.0.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
