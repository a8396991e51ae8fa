//! One conversation with an upstream, in whichever generation of MCP it speaks.
//!
//! `rmcp` does the handshake, sessions, headers and resumption. Its typed results would drop what
//! they do not know, so each transport shows what arrives to the [`Switchboard`] first, which hands
//! it unchanged to the request that it belongs to.

mod exchange;
mod handler;
mod http;
mod line;
mod stdio;
mod switchboard;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use lictor_core::Secrets;
use rmcp::model::{ProtocolVersion, ServerCapabilities, SubscriptionFilter};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::{Peer, RoleClient};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

pub(crate) use self::exchange::Audience;
use self::handler::Handler;
pub(crate) use self::stdio::Process;
pub(crate) use self::switchboard::Switchboard;
use crate::{Transport, UpstreamSettings, lock};

/// The longest line, body or event that is read.
pub(crate) const LARGEST_MESSAGE: usize = 8 << 20;
const MOST_OPEN_REQUESTS: usize = 512;
/// A package runner may have to fetch the server first.
const HANDSHAKE_WAIT: Duration = Duration::from_secs(120);
const CLOSE_WAIT: Duration = Duration::from_secs(1);
const LISTEN_AGAIN: Duration = Duration::from_secs(5);

/// What the host lends to every connection.
#[derive(Clone)]
pub(crate) struct Means {
    pub(crate) secrets: Secrets,
    /// Replaced at a reload, so that new credentials reach upstreams that stay connected.
    pub(crate) client: Arc<Mutex<lictor_http::Client>>,
}

/// How a conversation is opened.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Greeting {
    /// With `server/discover`, then with `initialize` if that is turned down or slow to be answered.
    Hasty,
    /// The same with more patience, for a server that is only slow to start.
    Patient,
    /// With `initialize` alone, for the older servers that die of a method they do not know.
    Initialize,
}

/// It lasts until it is closed, or the last call that uses it is over.
pub(crate) struct Connection {
    pub(crate) board: Arc<Switchboard>,
    pub(crate) capabilities: ServerCapabilities,
    peer: Peer<RoleClient>,
    service: Mutex<Option<RunningService<RoleClient, Handler>>>,
    /// Whether each request says for itself what its client can do, as from 2026-07-28.
    is_stateless: bool,
    timeout: Duration,
    room: Semaphore,
}

impl Connection {
    /// A child that is started is put in `process` at once, to be reaped however this ends.
    pub(crate) async fn open(
        settings: &UpstreamSettings,
        means: &Means,
        process: &mut Option<Process>,
    ) -> Result<Self, String> {
        let new_board = || Arc::new(Switchboard::new(settings, means.secrets.clone()));
        let first = new_board();
        if let Ok(connection) =
            Self::greet(settings, means, Arc::clone(&first), Greeting::Hasty, process).await
        {
            return Ok(connection);
        }
        if let Some(process) = process.take() {
            process.stop().await;
        }
        let greeting =
            if first.hurried.is_cancelled() { Greeting::Patient } else { Greeting::Initialize };
        Self::greet(settings, means, new_board(), greeting, process).await
    }

    async fn greet(
        settings: &UpstreamSettings,
        means: &Means,
        board: Arc<Switchboard>,
        greeting: Greeting,
        process: &mut Option<Process>,
    ) -> Result<Self, String> {
        let handler = Handler(Arc::clone(&board));
        let lifecycle = match greeting {
            Greeting::Initialize => ClientLifecycleMode::Initialize,
            Greeting::Hasty | Greeting::Patient => ClientLifecycleMode::Auto {
                preferred_versions: vec![ProtocolVersion::V_2026_07_28],
                legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
            },
        };
        let greeted = match &settings.transport {
            Transport::Http(url) => {
                let transport = http::transport(url, means, &board);
                timeout(HANDSHAKE_WAIT, handler.serve_with_lifecycle(transport, lifecycle)).await
            }
            Transport::Stdio(launch) => {
                let (started, pipes) = Process::start(launch, &board).await?;
                *process = Some(started);
                let transport = stdio::Streams::new(pipes, &board, greeting);
                timeout(HANDSHAKE_WAIT, handler.serve_with_lifecycle(transport, lifecycle)).await
            }
        };
        let service = greeted.map_err(|_| format!("did not greet within {HANDSHAKE_WAIT:?}"))?;
        let service = service.map_err(|error| explain(&error, &board))?;
        let info = service.peer_info().ok_or("did not say what it offers")?;
        Ok(Self {
            board,
            capabilities: info.capabilities.clone(),
            peer: service.peer().clone(),
            service: Mutex::new(Some(service)),
            is_stateless: info.protocol_version >= ProtocolVersion::NO_INITIALIZE,
            timeout: settings.timeout,
            room: Semaphore::new(MOST_OPEN_REQUESTS),
        })
    }

    /// Keeps a subscription to changes of the lists, where one is needed. It never returns.
    pub(crate) async fn subscribe(&self) {
        let offered = &self.capabilities;
        let mut filter = SubscriptionFilter::new();
        let if_so = |announces: Option<bool>| announces.filter(|announces| *announces);
        filter.tools_list_changed = offered.tools.as_ref().and_then(|of| if_so(of.list_changed));
        filter.prompts_list_changed =
            offered.prompts.as_ref().and_then(|of| if_so(of.list_changed));
        filter.resources_list_changed =
            offered.resources.as_ref().and_then(|of| if_so(of.list_changed));
        while self.is_stateless && filter != SubscriptionFilter::new() {
            match timeout(self.timeout, self.peer.listen(filter.clone())).await {
                Ok(Ok(mut subscription)) => {
                    // A list may have changed while nobody listened.
                    self.board.stale.notify_one();
                    while let Ok(Some(_)) = subscription.next().await {}
                }
                Ok(Err(rmcp::ServiceError::McpError(_))) => break,
                _ => {}
            }
            sleep(LISTEN_AGAIN).await;
        }
        std::future::pending().await
    }

    /// Ends the session, and with it every request that is still open.
    pub(crate) async fn close(&self) {
        self.board.hang_up("was stopped");
        let service = lock(&self.service).take();
        if let Some(mut service) = service {
            drop(service.close_with_timeout(CLOSE_WAIT).await);
        }
    }
}

fn explain(error: &ClientInitializeError, board: &Switchboard) -> String {
    board.trouble().unwrap_or_else(|| format!("did not complete the MCP handshake ({error})"))
}
