//! The thread that renews the lease, and learns of other processes' records.
//!
//! A notification only makes it look, so one that is lost or forged changes nothing but when.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;

use super::cells::Columns;
use super::commits::own_runtime;
use super::lease::{ENLIST, Lease, Moment, RENEW_EVERY};
use super::session::{Dialer, Purpose, Session};
use crate::writer::Herald;
use crate::{OrStoreError, Result};

/// On a busy store every commit is a notification.
const BETWEEN_LOOKS: Duration = Duration::from_millis(10);
const BETWEEN_DIALS: Duration = Duration::from_millis(200);

/// A renewal that a crash loses does no harm, so it waits for no disk.
const RENEW: &str =
    "UPDATE instances SET renewed_at = clock_timestamp(), session = pg_backend_pid()
                     WHERE id = $1 AND NOT has_lapsed
                     RETURNING set_config('synchronous_commit', 'off', true)";
pub(super) const HEAD: &str = "SELECT coalesce(max(seq), 0) FROM journal";

pub(super) struct Keeper {
    pub(super) dialer: Dialer,
    pub(super) store: String,
    pub(super) lease: Arc<Lease>,
    pub(super) herald: Herald,
}

impl Keeper {
    /// It runs until the lease is ended, which the writer does last.
    pub(super) fn start(self) -> Result<()> {
        let thread = std::thread::Builder::new().name("lictor-lease".into());
        let keep = move || match own_runtime() {
            Ok(runtime) => runtime.block_on(async {
                tokio::select! {
                    () = self.lease.ended() => {}
                    () = self.keep() => {}
                }
            }),
            Err(error) => tracing::error!(%error, "the store's lease cannot be kept"),
        };
        thread.spawn(keep).map(drop).or_store_error()
    }

    async fn keep(&self) {
        let mut is_down = false;
        loop {
            let Err(error) = self.attend(&mut is_down).await;
            self.lease.lost_touch();
            if !std::mem::replace(&mut is_down, true) {
                tracing::warn!(%error, "lost touch with the database; trying again");
            }
            sleep(BETWEEN_DIALS).await;
        }
    }

    async fn attend(&self, is_down: &mut bool) -> Result<Infallible> {
        let session = self.dialer.dial(Purpose::KEEPING).await?;
        session.script(&format!("LISTEN \"{}\"", self.store.replace('"', "\"\""))).await?;
        let mut renewed: Option<Moment> = None;
        loop {
            if renewed.is_none_or(|time| time.elapsed() >= RENEW_EVERY) {
                renewed = Some(Moment::now());
                self.renew(&session).await?;
            }
            self.herald.saw(session.one(HEAD, &[]).await?.at(0)?);
            self.lease.heard(*is_down);
            if std::mem::take(is_down) {
                tracing::info!("the database is back");
            }
            sleep(BETWEEN_LOOKS).await;
            let waited = renewed.map_or(RENEW_EVERY, Moment::elapsed);
            tokio::select! {
                () = session.stirred.notified() => {}
                () = self.lease.is_wanted.notified() => renewed = None,
                () = sleep(RENEW_EVERY.saturating_sub(waited)) => {}
            }
        }
    }

    async fn renew(&self, session: &Session) -> Result<()> {
        while let Some(number) = self.lease.number() {
            let sent = Moment::now();
            if !session.query(RENEW, &[number.into()]).await?.is_empty() {
                self.lease.renewed(sent);
                break;
            }
            if self.lease.number().is_some() {
                let next = session.one(ENLIST, &[]).await?.at(0)?;
                tracing::warn!("the lease of instance {number} has lapsed; going on as {next}");
                self.lease.replace(next);
            }
        }
        Ok(())
    }
}
