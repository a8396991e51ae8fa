//! Tells a listening client when a list that it is shown has changed.

use lictor_core::Digest;
use lictor_layers::parts::Insides;
use rmcp::model::{
    PromptListChangedNotification, ResourceListChangedNotification, ServerNotification,
    ToolListChangedNotification,
};
use rmcp::service::SubscriptionSink;
use rmcp::{Peer, RoleServer};
use serde_json::{Value, json};

use super::catalog;
use crate::Host;
use crate::host::Composition;

/// Follows one agent's lists: its tools, its prompts and its resources.
#[derive(Clone)]
pub(super) struct Changes {
    host: Host,
    agent: String,
    seen: [Digest; 3],
}

impl Changes {
    /// Starts following, if this message begins to listen. That is done before it is acknowledged,
    /// so that no change after the acknowledgement is missed.
    pub(super) fn asked_by(message: &Value, host: &Host, agent: &str) -> Option<Self> {
        let method = message["method"].as_str()?;
        if !["subscriptions/listen", "notifications/initialized"].contains(&method) {
            return None;
        }
        let seen = lists(&host.current(), agent)?;
        Some(Self { host: host.clone(), agent: agent.to_owned(), seen })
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
            let mut upstreams = current.upstreams.changes();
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
                changed = upstreams.changed() => changed.ok()?,
            }
        }
    }
}

fn lists(current: &Composition, agent: &str) -> Option<[Digest; 3]> {
    let caller = current.identities.agent(agent)?;
    let upstreams = &current.upstreams;
    let lists = [
        json!(catalog::tools(current, &caller)),
        json!(upstreams.prompts(&caller)),
        json!([upstreams.resources(&caller), upstreams.resource_templates(&caller)]),
    ];
    Some(lists.map(|list| Digest::of(list.to_string())))
}
