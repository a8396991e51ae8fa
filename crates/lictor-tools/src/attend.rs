//! Sees a call through in a task of its own, and tells the store if its caller misses the outcome.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use lictor_core::ErrorKind;
use lictor_layers::Kernel;
use lictor_layers::parts::{Insides, Place, Progress};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep_until};
use tracing::Instrument;

use crate::{Reply, Status};

/// The caller's end of a call. Dropping it before the reply is hanging up.
pub(crate) struct Attended<'a> {
    insides: Insides<'a>,
    /// Nothing, once the caller has its reply.
    progress: Option<Arc<Progress>>,
    told: oneshot::Receiver<Reply>,
}

impl<'a> Attended<'a> {
    pub(crate) fn start(
        kernel: &'a Kernel,
        mut place: Place,
        progress: Arc<Progress>,
        running: BoxFuture<'static, Reply>,
        deadline: Instant,
    ) -> Self {
        let (insides, (tell, told)) = (Insides(kernel), oneshot::channel());
        let (kernel, watched) = (kernel.clone(), Arc::clone(&progress));
        let attended = async move {
            place.turn().await;
            attend(Insides(&kernel), place, running, &watched, deadline, tell).await;
        };
        insides.spawn(attended.in_current_span());
        Self { insides, progress: Some(progress), told }
    }

    /// Nothing, if the task panicked.
    pub(crate) async fn reply(mut self) -> Option<Reply> {
        let reply = (&mut self.told).await.ok();
        self.progress = None;
        reply
    }
}

impl Drop for Attended<'_> {
    fn drop(&mut self) {
        let Some(progress) = self.progress.take() else { return };
        progress.hang_up();
        self.told.close();
        if let Ok(unheard) = self.told.try_recv()
            && is_worth_joining(&unheard, &progress)
        {
            drop(self.insides.mark_undelivered(unheard.call_id));
        }
    }
}

/// Whether a retry should get this reply, if its caller does not.
fn is_worth_joining(reply: &Reply, progress: &Progress) -> bool {
    progress.is_open_effect() || reply.replayed
}

/// Answers `running` for the call if it is still open at the deadline, or asks a question.
async fn attend(
    insides: Insides<'_>,
    place: Place,
    mut running: BoxFuture<'static, Reply>,
    progress: &Progress,
    deadline: Instant,
    tell: oneshot::Sender<Reply>,
) {
    let outlasted = async {
        tokio::select! {
            () = sleep_until(deadline) => {}
            () = progress.hung_up() => {}
            () = progress.asked() => {}
        }
        // Until it opens there is nothing to follow, and each step before that has its own limit.
        progress.opened().await
    };
    let reply = tokio::select! {
        biased;
        reply = &mut running => reply,
        call_id = outlasted => {
            if progress.leave() {
                if progress.is_open_effect() {
                    insides.mark_undelivered(call_id).await;
                }
                drop(place);
                drop(tell.send(Reply::new(call_id, Err(ErrorKind::Running))));
                running.await;
                return;
            }
            running.await
        }
    };

    let (call_id, is_joinable) = (reply.call_id, is_worth_joining(&reply, progress));
    // The store may not have taken the outcome, and then does not know that it was called unknown.
    if progress.is_open_effect() && reply.status == Status::OutcomeUnknown {
        drop(insides.mark_undelivered(call_id));
    }
    // Looked at first, since a client that has its reply may close at once.
    let has_gone = is_joinable && progress.is_hung_up();
    if (tell.send(reply).is_err() || has_gone) && is_joinable {
        insides.mark_undelivered(call_id).await;
    }
}
