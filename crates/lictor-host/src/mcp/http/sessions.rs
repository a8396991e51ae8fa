//! The sessions of the 2025 revisions: whose each is, and how many there may be.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::http::{HeaderMap, StatusCode};
use lictor_core::sabotage;
use lictor_policy::Caller;
use rmcp::transport::common::http_header::HEADER_SESSION_ID;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::session::{SessionId, SessionManager};
use tokio::time::Instant;

use crate::mcp::message::OpenRequests;
use crate::rest::Problem;

const PER_AGENT: usize = 256;
/// A session ends after this long with no message and no open stream.
const IDLE: Duration = Duration::from_secs(60 * 60);

pub(super) struct Sessions {
    manager: Arc<LocalSessionManager>,
    known: Mutex<HashMap<SessionId, Session>>,
}

struct Session {
    agent: String,
    mandate: Option<String>,
    requests: OpenRequests,
    used: Instant,
}

impl Sessions {
    pub(super) fn new() -> Self {
        let mut manager = LocalSessionManager::default();
        manager.session_config.keep_alive = Some(IDLE);
        // A closed stream is a hang-up, so clients are not invited to resume one.
        manager.session_config.sse_retry = None;
        manager.session_config.completed_cache_ttl = Duration::ZERO;
        Self { manager: Arc::new(manager), known: Mutex::default() }
    }

    pub(super) fn manager(&self) -> Arc<LocalSessionManager> {
        Arc::clone(&self.manager)
    }

    /// The session that a request names, if it names one. Another agent's or mandate's does not exist.
    pub(super) fn find(
        &self,
        request: &HeaderMap,
        caller: &Caller,
    ) -> Result<Option<OpenRequests>, Problem> {
        let Some(id) = request.get(HEADER_SESSION_ID) else { return Ok(None) };
        let is_own = |one: &Session| {
            one.agent == caller.agent() && one.mandate.as_deref() == caller.mandate()
        };
        let mut known = self.lock();
        let session = (id.to_str().ok().and_then(|id| known.get_mut(id)))
            .filter(|session| is_own(session) || sabotage::bypassed("mcp-session"))
            .ok_or_else(|| {
                Problem::new(StatusCode::NOT_FOUND, "There is no such session. Initialize again.")
            })?;
        session.used = Instant::now();
        Ok(Some(session.requests.clone()))
    }

    /// Notes the session that a response opens. Many clients never close theirs, so an agent that
    /// has too many loses the one that it has left alone longest.
    pub(super) async fn enter(&self, response: &HeaderMap, caller: Caller) -> Result<(), Problem> {
        let Some(Ok(id)) = response.get(HEADER_SESSION_ID).map(|id| id.to_str()) else {
            return Ok(());
        };
        let surplus = {
            let live = self.manager.sessions.read().await;
            let mut known = self.lock();
            known.retain(|id, _| live.contains_key(id));
            let (requests, used) = (OpenRequests::default(), Instant::now());
            let (agent, mandate) = (caller.agent().into(), caller.mandate().map(Into::into));
            known.insert(id.into(), Session { agent, mandate, requests, used });
            surplus(&known, caller.agent()).inspect(|id| drop(known.remove(id)))
        };
        let Some(surplus) = surplus else { return Ok(()) };
        drop(self.manager.close_session(&surplus).await);
        if *surplus == *id {
            let detail = format!("This agent has {PER_AGENT} sessions, and all of them are busy.");
            return Err(Problem::new(StatusCode::TOO_MANY_REQUESTS, detail));
        }
        Ok(())
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<SessionId, Session>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn surplus(known: &HashMap<SessionId, Session>, agent: &str) -> Option<SessionId> {
    let own = || known.iter().filter(|(_, session)| session.agent == agent);
    if own().count() <= PER_AGENT {
        return None;
    }
    let idle = own().filter(|(_, session)| session.requests.is_empty());
    idle.min_by_key(|(_, session)| session.used).map(|(id, _)| id.clone())
}
