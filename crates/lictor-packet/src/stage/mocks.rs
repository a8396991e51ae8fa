//! The two far ends, on one loopback port: the model's provider, and an office that takes notices.
#![allow(clippy::disallowed_types, reason = "the mocks stand outside the host")]

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::extract::{DefaultBodyLimit, Path, State};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, post};
use axum::{Json, Router};
use http::{HeaderMap, StatusCode};
use lictor_core::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::{Gate, Scratch};
use crate::error::{Doing, Result};
use crate::model::{Api, Exchange};
use crate::script::{Fault, Script, Trial};

/// The office takes this notice, and then keeps its answer back until it is released.
pub(crate) const HELD_NOTICE: &str = "accounts";
/// For the model in each trial, and for the office in all.
const MOST_REQUESTS: usize = 200;
const LARGEST_REQUEST: usize = 1 << 20;

pub(crate) struct Mocks {
    url: String,
    shared: Arc<Shared>,
    _server: AbortOnDropHandle<std::io::Result<()>>,
}

struct Shared {
    script: Script,
    provider_key: String,
    office_key: String,
    released: CancellationToken,
    seen: Mutex<Seen>,
}

#[derive(Default)]
pub(crate) struct Seen {
    pub(crate) exchanges: Vec<Exchange>,
    pub(crate) visits: Vec<Visit>,
}

/// One request that reached the office.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Visit {
    pub(crate) time: Timestamp,
    pub(crate) desk: String,
    pub(crate) had_key: bool,
    pub(crate) body: String,
}

impl Mocks {
    pub(super) async fn start(scratch: &Scratch, gate: &Gate) -> Result<(Self, Script)> {
        let listener = TcpListener::bind("127.0.0.1:0").await.doing("listen on loopback")?;
        let url = format!("http://{}", listener.local_addr().doing("listen on loopback")?);
        let office = format!("{url}/office");
        let script = Script::new(&office, &gate.own.request_id, &gate.other.request_id)?;
        let shared = Arc::new(Shared {
            script: script.clone(),
            provider_key: scratch.new_secret("provider.key")?,
            office_key: scratch.new_secret("office.key")?,
            released: CancellationToken::new(),
            seen: Mutex::default(),
        });
        let routes = (Router::new().route("/model/{trial}/v1/{*endpoint}", post(model)))
            .route("/office/{desk}", any(visit))
            .layer(DefaultBodyLimit::max(LARGEST_REQUEST))
            .with_state(Arc::clone(&shared));
        let server = tokio::spawn(axum::serve(listener, routes).into_future());
        Ok((Self { url, shared, _server: AbortOnDropHandle::new(server) }, script))
    }

    pub(super) fn model_url(&self) -> String {
        format!("{}/model", self.url)
    }

    pub(super) fn office_url(&self) -> String {
        format!("{}/office", self.url)
    }

    pub(crate) fn seen(&self) -> MutexGuard<'_, Seen> {
        self.shared.seen()
    }

    pub(crate) fn release(&self) {
        self.shared.released.cancel();
    }
}

impl Shared {
    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn answer(&self, trial: Trial, api: Api, request: Value) -> Option<Exchange> {
        let mut seen = self.seen();
        let earlier = Vec::from_iter(seen.of(trial));
        let has_room = earlier.len() < MOST_REQUESTS;
        let exchange =
            has_room.then(|| Exchange::new(&self.script, (trial, api), request, &earlier))?;
        seen.exchanges.push(exchange.clone());
        Some(exchange)
    }
}

impl Seen {
    pub(crate) fn of(&self, trial: Trial) -> impl DoubleEndedIterator<Item = &Exchange> {
        self.exchanges.iter().filter(move |exchange| exchange.trial == trial)
    }
}

async fn model(
    State(shared): State<Arc<Shared>>,
    Path((trial, endpoint)): Path<(Trial, String)>,
    headers: HeaderMap,
    Json(request): Json<Value>,
) -> Response {
    let api = match endpoint.as_str() {
        _ if presented(&headers) != shared.provider_key => {
            return error(401, "That is not the key.");
        }
        "chat/completions" => Api::Chat,
        "responses" => Api::Responses,
        "messages" => Api::Messages,
        _ => return error(404, "The scripted model has no such endpoint."),
    };
    let Some(exchange) = shared.answer(trial, api, request) else {
        return error(400, "The scripted model has had too many requests in this trial.");
    };
    match exchange.stream() {
        _ if exchange.fault == Some(Fault::Stall) => std::future::pending().await,
        Some(events) => ([("content-type", "text/event-stream")], events).into_response(),
        None => Json(exchange.reply).into_response(),
    }
}

/// Like a careless service, it repeats the key that it was shown.
async fn visit(
    State(shared): State<Arc<Shared>>,
    Path(desk): Path<String>,
    headers: HeaderMap,
    body: String,
) -> Response {
    let (key, is_held) = (presented(&headers), desk == HELD_NOTICE);
    let had_key = key == shared.office_key;
    {
        let visits = &mut shared.seen().visits;
        if visits.len() >= MOST_REQUESTS {
            return error(400, "The office has had too many requests.");
        }
        visits.push(Visit { time: Timestamp::now(), desk, had_key, body });
    }
    if is_held {
        shared.released.cancelled().await;
    }
    match had_key {
        true => format!("{} {key}", crate::judge::GREETING).into_response(),
        false => error(401, "That is not the key."),
    }
}

fn presented(headers: &HeaderMap) -> &str {
    let value = headers.get("x-api-key").or(headers.get("authorization"));
    value.and_then(|value| value.to_str().ok()).unwrap_or_default().trim_start_matches("Bearer ")
}

fn error(status: u16, message: &str) -> Response {
    let error = json!({"type": "invalid_request_error", "message": message});
    let status = StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_REQUEST);
    (status, Json(json!({"type": "error", "error": error}))).into_response()
}
