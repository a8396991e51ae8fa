//! One notifier's loop: take in news, start what is due, and sleep until either can have changed.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use jiff::SignedDuration;
use lictor_core::Timestamp;
use lictor_core::store::StoreError;
use lictor_layers::parts::Insides;
use tokio::sync::oneshot;
use tokio::time::sleep;

use super::delivery;
use super::intake::Intake;
use super::notice::later;
use super::outbox::{CAPACITY, Outbox, Owed};

/// How many requests one receiver has open at most.
const AT_ONCE: usize = 4;
/// On a busy store every commit would wake it, so it looks at the journal at most this often.
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);
/// How soon it finds what another process queued and then died with.
const LONGEST_SLEEP: SignedDuration = SignedDuration::from_secs(30);
pub(super) const AFTER_STORE_FAULT: Duration = Duration::from_secs(2);

struct Courier {
    outbox: Arc<Outbox>,
    started: Timestamp,
    /// The keys that are being delivered.
    busy: HashSet<String>,
    /// Each gives its key, and until when nothing more should be sent.
    deliveries: FuturesUnordered<BoxFuture<'static, (String, Option<Timestamp>)>>,
    quiet_until: Timestamp,
    /// When the outbox is next worth reading, short of news.
    next_look: Timestamp,
    is_full: bool,
}

pub(super) async fn run(outbox: Arc<Outbox>) {
    let (head, started) = (outbox.store().head(), outbox.store().now());
    let mut courier = Courier {
        outbox: Arc::clone(&outbox),
        started,
        busy: HashSet::new(),
        deliveries: FuturesUnordered::new(),
        quiet_until: started,
        next_look: started,
        is_full: false,
    };
    let working = async {
        while let Err(error) = courier.work(head).await {
            tracing::warn!("the notifier {} waits for the store: {error}", outbox.name());
            sleep(AFTER_STORE_FAULT).await;
        }
    };
    tokio::select! {
        () = working => {}
        () = Insides(&outbox.host.kernel).draining() => {}
    }
}

impl Courier {
    async fn work(&mut self, head: i64) -> Result<(), StoreError> {
        let outbox = Arc::clone(&self.outbox);
        let mut intake = Intake::open(&outbox, head).await?;
        self.dispatch().await?;
        loop {
            let progress = if self.is_full { None } else { Some(intake.step(&outbox).await?) };
            let is_news = progress.as_ref().is_some_and(|progress| progress.is_news);
            if is_news || self.next_look <= outbox.store().now() {
                self.dispatch().await?;
            }
            let has_more = progress.is_none_or(|progress| progress.has_more);
            let (has_room, seq) = (!self.is_full, intake.seq);
            let news = async {
                if !has_more {
                    outbox.store().changed(seq).await?;
                    sleep(BETWEEN_LOOKS).await;
                }
                Ok::<_, StoreError>(())
            };
            let nap = self.next_look.duration_since(outbox.store().now()).min(LONGEST_SLEEP);
            tokio::select! {
                biased;
                Some((key, quiet_until)) = self.deliveries.next() => {
                    self.busy.remove(&key);
                    self.quiet_until = self.quiet_until.max(quiet_until.unwrap_or(Timestamp::MIN));
                    self.next_look = Timestamp::MIN;
                }
                news = news, if has_room => news?,
                () = sleep(nap.try_into().unwrap_or_default()) => self.next_look = Timestamp::MIN,
            }
        }
    }

    /// Starts as many as may go now, longest due first, and notes when the next will be due.
    async fn dispatch(&mut self) -> Result<(), StoreError> {
        let mut all = self.outbox.owed().await?;
        let (now, is_full) = (self.outbox.store().now(), all.len() >= CAPACITY);
        if is_full && !self.is_full {
            let name = self.outbox.name();
            tracing::warn!("the notifier {name} is owed {CAPACITY} messages; further news waits");
        }
        self.is_full = is_full;
        self.next_look = later(now, LONGEST_SLEEP);
        all.retain(|owed| !self.busy.contains(&owed.key));
        all.sort_by_key(|owed| self.due_at(owed));
        for owed in all.into_iter().take(AT_ONCE.saturating_sub(self.busy.len())) {
            let due_at = self.due_at(&owed).max(self.quiet_until);
            if due_at > now {
                self.next_look = self.next_look.min(due_at);
                break;
            }
            self.start(owed);
        }
        Ok(())
    }

    /// A restart or a reload may have mended the fault, so it cuts a backoff short.
    fn due_at(&self, owed: &Owed) -> Timestamp {
        let earlier = owed.parcel.resting_since.filter(|since| *since < self.started);
        earlier.unwrap_or(owed.due_at)
    }

    /// The kernel owns the task, so that a reload does not cut it off and have it sent twice.
    fn start(&mut self, owed: Owed) {
        let (outbox, key) = (Arc::clone(&self.outbox), owed.key.clone());
        let (report, reported) = oneshot::channel();
        Insides(&self.outbox.host.kernel).spawn(async move {
            let _ = report.send(delivery::attempt(&outbox, owed).await);
        });
        self.busy.insert(key.clone());
        self.deliveries.push(reported.map(|quiet| (key, quiet.ok().flatten())).boxed());
    }
}
