//! A secret that someone issues for a time, and that is asked for again shortly before it ends.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::future::BoxFuture;
use lictor_core::Secrets;
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::Mutex;
use tokio::time::Instant;

/// A value with its lifetime, if that is stated; or why there is none, without any part of a secret.
pub(super) type Issuing = BoxFuture<'static, Result<(SecretString, Option<Duration>), String>>;

/// A failure, or a value that was rejected, stands this long, so that the issuer is not hammered.
const BETWEEN_REQUESTS: Duration = Duration::from_secs(1);
/// A value is replaced when a fifth of its life is left, or this much if that is less.
const LONGEST_MARGIN: Duration = Duration::from_secs(60);

pub(super) struct Issued {
    pub(super) name: String,
    issue: Box<dyn Fn(Secrets) -> Issuing + Send + Sync>,
    last: Mutex<Option<Answer>>,
    is_rejected: AtomicBool,
}

struct Answer {
    value: Result<SecretString, String>,
    at: Instant,
    good_for: Duration,
}

impl Issued {
    pub(super) fn new(name: String, issue: Box<dyn Fn(Secrets) -> Issuing + Send + Sync>) -> Self {
        Self { name, issue, last: Mutex::default(), is_rejected: AtomicBool::new(false) }
    }

    pub(super) fn reject(&self) {
        self.is_rejected.store(true, Ordering::Relaxed);
    }

    /// `unstated` is the lifetime of a value that comes with none.
    pub(super) async fn read(
        &self,
        secrets: &Secrets,
        unstated: Duration,
    ) -> Result<SecretString, String> {
        // Held during the request, so that a burst of calls makes one.
        let mut last = self.last.lock().await;
        if let Some(Answer { value, at, good_for }) = &*last {
            let is_spent =
                self.is_rejected.load(Ordering::Relaxed) && at.elapsed() >= BETWEEN_REQUESTS;
            if at.elapsed() < *good_for && !is_spent {
                return value.clone();
            }
        }
        let asked = Instant::now();
        let issued = (self.issue)(secrets.clone()).await.and_then(|(value, lifetime)| {
            Ok((super::tidy(value.expose_secret().into())?, lifetime.unwrap_or(unstated)))
        });
        self.is_rejected.store(false, Ordering::Relaxed);
        let answer = match issued {
            Ok((value, lifetime)) => {
                let good_for = lifetime - (lifetime / 5).min(LONGEST_MARGIN);
                Answer { value: Ok(value), at: asked, good_for }
            }
            Err(why) => Answer { value: Err(why), at: Instant::now(), good_for: BETWEEN_REQUESTS },
        };
        last.insert(answer).value.clone()
    }
}
