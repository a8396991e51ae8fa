//! Sees a call through in a task of its own, and tells the store if its caller misses the outcome.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use lictor_core::ErrorKind;
use lictor_layers::Kernel;
use lictor_layers::parts::{Insides, Progress, ToolCall};
use lictor_policy::Caller;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep_until};
use tracing::Instrument;

use crate::{Reply, Status};

/// The caller's end of a call. Dropping it before the reply is hanging up.
pub(crate) struct Attended<'a> {
    insides: Insides<'a>,
    agent: Arc<str>,
    /// Nothing, once the caller has its reply.
    call: Option<ToolCall>,
    told: oneshot::Receiver<Reply>,
}

impl<'a> Attended<'a> {
    pub(crate) fn start(
        kernel: &'a Kernel,
        caller: &Caller,
        call: ToolCall,
        running: BoxFuture<'static, Reply>,
        deadline: Instant,
    ) -> Self {
        let (insides, (tell, told)) = (Insides(kernel), oneshot::channel());
        let its_turn = insides.after_hang_ups(caller.agent(), &call);
        let (kernel, progress) = (kernel.clone(), Accounted(Arc::clone(&call.progress)));
        let attended = async move {
            its_turn.await;
            attend(Insides(&kernel), running, &progress.0, deadline, tell).await;
        };
        insides.spawn(attended.in_current_span());
        Self { insides, agent: caller.agent_arc(), call: Some(call), told }
    }

    /// Nothing, if the task panicked.
    pub(crate) async fn reply(mut self) -> Option<Reply> {
        let reply = (&mut self.told).await.ok();
        self.call = None;
        reply
    }
}

impl Drop for Attended<'_> {
    fn drop(&mut self) {
        let Some(call) = self.call.take() else { return };
        self.told.close();
        match self.told.try_recv() {
            Ok(unheard) if is_missed(&unheard, &call.progress) => {
                drop(self.insides.mark_undelivered(unheard.call_id));
            }
            Ok(_) => {}
            Err(_) => self.insides.hung_up(Arc::clone(&self.agent), call),
        }
    }
}

/// Lets retries go ahead however the task ends.
struct Accounted(Arc<Progress>);

impl Drop for Accounted {
    fn drop(&mut self) {
        self.0.account_for();
    }
}

/// Whether a retry should get this reply, if its caller does not.
fn is_missed(reply: &Reply, progress: &Progress) -> bool {
    progress.is_open_effect() || reply.replayed
}

/// Answers `running` for the call if it is still open at the deadline, or asks a question.
async fn attend(
    insides: Insides<'_>,
    mut running: BoxFuture<'static, Reply>,
    progress: &Progress,
    deadline: Instant,
    mut tell: oneshot::Sender<Reply>,
) {
    let outlasted = async {
        tokio::select! {
            () = sleep_until(deadline) => {}
            () = tell.closed() => {}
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
                progress.account_for();
                drop(tell.send(Reply::new(call_id, Err(ErrorKind::Running))));
                running.await;
                return;
            }
            running.await
        }
    };

    // The store may not have taken the outcome, and then does not know that it was called unknown.
    let call_id = reply.call_id;
    if progress.is_open_effect() && reply.status == Status::OutcomeUnknown {
        drop(insides.mark_undelivered(call_id));
    }
    if tell.send(reply).is_err_and(|unheard| is_missed(&unheard, progress)) {
        insides.mark_undelivered(call_id).await;
    }
}
