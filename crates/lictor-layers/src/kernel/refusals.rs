//! Journals refusals, up to a rate past which a flood of them is counted instead.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lictor_core::journal::Payload;
use lictor_core::store::{Note, Refused, Subject};
use lictor_core::{Call, Refusal, RefusalCode};

use super::Kernel;

#[derive(Default)]
pub(super) struct RefusalCounts(Mutex<Counts>);

#[derive(Default)]
struct Counts {
    minute: i64,
    /// By agent, in this minute.
    journaled: HashMap<Arc<str>, u32>,
    /// Not in the journal yet.
    owed: HashMap<(Arc<str>, RefusalCode), u32>,
}

impl RefusalCounts {
    fn lock(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn has_room(&self, agent: &Arc<str>, minute: i64, limit: u32) -> bool {
        let mut counts = self.lock();
        if std::mem::replace(&mut counts.minute, minute) != minute {
            counts.journaled.clear();
        }
        let journaled = counts.journaled.entry(Arc::clone(agent)).or_default();
        *journaled = journaled.saturating_add(1);
        *journaled <= limit
    }

    fn owe(&self, agent: Arc<str>, code: RefusalCode, more: u32) {
        let mut counts = self.lock();
        let owed = counts.owed.entry((agent, code)).or_default();
        *owed = owed.saturating_add(more);
    }
}

impl Kernel {
    /// Gives the call back if it was an approved one that has moved on, and so was not refused.
    pub(crate) async fn journal_refusal(
        &self,
        subject: Subject,
        refusal: &Refusal,
        payload: impl FnOnce() -> Payload,
    ) -> Option<Call> {
        let (counts, agent, code) = (&self.0.refusals, Arc::clone(&subject.agent), refusal.code);
        // A host that is busy, stopping or without its store leaves an approval to be used later.
        if subject.resumed
            && matches!(code, RefusalCode::StoreUnavailable | RefusalCode::RateLimited)
        {
            return None;
        }
        let (minute, limit) =
            (self.store().now().as_second() / 60, self.limits().refusals_per_minute);
        let is_written = code != RefusalCode::StoreUnavailable
            && (subject.resumed || counts.has_room(&agent, minute, limit));
        if is_written {
            let refused = Refused { subject, code, rule: refusal.rule.clone(), payload: payload() };
            if let Ok(moved_on) = self.ask_store(self.store().refuse(refused)).await {
                return moved_on;
            }
        }
        counts.owe(agent, code, 1);
        None
    }

    pub(super) async fn journal_refusal_counts(&self) {
        let owed = std::mem::take(&mut self.0.refusals.lock().owed);
        let notes = owed.into_iter().map(|((agent, code), count)| {
            let note = Note::RefusalsCounted(Arc::clone(&agent), code, count);
            async move {
                if super::commits::bounded(self.store().note(note)).await.is_err() {
                    self.0.refusals.owe(agent, code, count);
                }
            }
        });
        futures_util::future::join_all(notes).await;
    }
}
