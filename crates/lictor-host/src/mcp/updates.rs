//! Passes an upstream's progress and log messages on, while their request is open.
#![expect(deprecated, reason = "logging is on its way out of MCP, and upstreams still log")]

use std::sync::Arc;
use std::time::Duration;

use lictor_tools::Notify;
use rmcp::model::{
    LoggingLevel, LoggingMessageNotification, LoggingMessageNotificationParam,
    ProgressNotification, ProgressToken, ServerNotification,
};
use rmcp::{Peer, RoleServer};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::catalog;

/// Past this many unsent updates, new ones are dropped: an upstream never waits for a client.
const QUEUE: usize = 64;
/// A client that takes longer over one update is sent no more.
const SEND_WAIT: Duration = Duration::from_millis(250);

/// What a client asked to hear of.
#[derive(Clone)]
pub(super) struct Wanted {
    pub(super) progress: Option<ProgressToken>,
    pub(super) logs_from: Option<LoggingLevel>,
}

impl Wanted {
    /// Runs the call that `start` makes. Every update that came before its reply is sent first.
    pub(super) async fn relay<F: Future>(
        &self,
        peer: &Peer<RoleServer>,
        start: impl FnOnce(Option<Notify>) -> F,
    ) -> F::Output {
        if self.progress.is_none() && self.logs_from.is_none() {
            return start(None).await;
        }
        let (wanted, (queue, mut queued)) = (self.clone(), mpsc::channel(QUEUE));
        let call = start(Some(Arc::new(move |method, params| {
            if let Some(update) = wanted.notification(method, params) {
                drop(queue.try_send(update));
            }
        })));
        let (replied, mut has_replied) = oneshot::channel::<()>();
        let calling = async move {
            let _replied = replied;
            call.await
        };
        let sending = async {
            loop {
                let update = tokio::select! {
                    biased;
                    _ = &mut has_replied, if !queued.is_closed() => {
                        queued.close();
                        continue;
                    }
                    update = queued.recv() => update?,
                };
                timeout(SEND_WAIT, peer.send_notification(update)).await.ok()?.ok()?;
            }
        };
        let (reply, _): (_, Option<()>) = tokio::join!(calling, sending);
        reply
    }

    fn notification(&self, method: &str, mut params: Value) -> Option<ServerNotification> {
        match method {
            "notifications/progress" => {
                let token = json!(self.progress.as_ref()?);
                params.as_object_mut()?.insert("progressToken".into(), token);
                Some(ProgressNotification::new(catalog::typed(params)?).into())
            }
            "notifications/message" => {
                let lowest = self.logs_from?;
                let log: LoggingMessageNotificationParam = catalog::typed(params)?;
                (log.level as u8 >= lowest as u8)
                    .then(|| LoggingMessageNotification::new(log).into())
            }
            _ => None,
        }
    }
}
