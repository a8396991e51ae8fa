//! Tells a listening client when a list that it is shown has changed.

use lictor_core::Digest;
use lictor_layers::parts::Insides;
use rmcp::model::{
    PromptListChangedNotification, ResourceListChangedNotification, ServerNotification,
    ToolListChangedNotification,
};
use rmcp::service::SubscriptionSink;
use rmcp::{Peer, RoleServer};
use serde_json::json;

use super::catalog;
use crate::Host;
use crate::host::Composition;

/// Follows one agent's lists: its tools, its prompts and its resources.
pub(super) struct Changes {
    host: Host,
    agent: String,
    seen: [Digest; 3],
}

impl Changes {
    pub(super) fn from_now(host: &Host, agent: &str) -> Self {
        let seen = lists(&host.current(), agent).unwrap_or_default();
        Self { host: host.clone(), agent: agent.to_owned(), seen }
    }

    /// For a 2025 session, which hears of every list.
    pub(super) async fn announce_in_session(mut self, peer: Peer<RoleServer>) {
        while let Some(due) = self.next().await {
            for notification in due {
                drop(peer.send_notification(notification).await);
            }
        }
    }

    /// For `subscriptions/listen`. The sink turns away what was not asked for.
    pub(super) async fn announce_to(mut self, sink: &SubscriptionSink) {
        while let Some(due) = self.next().await {
            for notification in due {
                drop(sink.send(notification).await);
            }
        }
    }

    /// The next notifications that are due. Nothing, once the host drains or the agent is gone.
    async fn next(&mut self) -> Option<Vec<ServerNotification>> {
        loop {
            // Subscribed before the lists are read, so that no change falls between the two.
            let mut reloads = self.host.reloads();
            let current = self.host.current();
            let now = lists(&current, &self.agent)?;
            let before = std::mem::replace(&mut self.seen, now);
            let notifications = [
                ToolListChangedNotification::default().into(),
                PromptListChangedNotification::default().into(),
                ResourceListChangedNotification::default().into(),
            ];
            let due: Vec<_> = (notifications.into_iter().enumerate())
                .filter_map(|(list, news)| (before[list] != now[list]).then_some(news))
                .collect();
            if !due.is_empty() {
                return Some(due);
            }
            drop(current);
            tokio::select! {
                () = Insides(&self.host.kernel).draining() => return None,
                changed = reloads.changed() => changed.ok()?,
            }
        }
    }
}

fn lists(current: &Composition, agent: &str) -> Option<[Digest; 3]> {
    let caller = current.identities.agent(agent)?;
    let lists = [json!(catalog::tools(current, &caller)), json!([]), json!([])];
    Some(lists.map(|list| Digest::of(list.to_string())))
}
