//! The seats that an agent could call, as each API lists its models.

use axum::Json;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use lictor_model::{Api, Seat};
use serde_json::{Value, json};

use super::{Rebuff, agent};
use crate::Host;
use crate::identity::Peer;

pub(super) async fn all(api: Api, host: &Host, headers: &HeaderMap, peer: Peer) -> Response {
    let page = |data: Vec<Value>| {
        let id = |model: Option<&Value>| model.map(|model| model["id"].clone());
        let (first, last) = (id(data.first()), id(data.last()));
        match api {
            Api::Anthropic => {
                json!({"data": data, "has_more": false, "first_id": first, "last_id": last})
            }
            _ => json!({"object": "list", "data": data}),
        }
    };
    answer(api, listed(api, host, headers, peer).await.map(page))
}

pub(super) async fn one(
    api: Api,
    host: &Host,
    headers: &HeaderMap,
    peer: Peer,
    name: &str,
) -> Response {
    let message = "This agent has no such seat in this API. List the models to see which it has.";
    let found = listed(api, host, headers, peer).await.and_then(|all| {
        let found = all.into_iter().find(|model| model["id"] == name);
        found.ok_or_else(|| Rebuff::new(StatusCode::NOT_FOUND, "unknown_tool", message))
    });
    answer(api, found)
}

async fn listed(
    api: Api,
    host: &Host,
    headers: &HeaderMap,
    peer: Peer,
) -> Result<Vec<Value>, Rebuff> {
    let (caller, current) = (agent(host, api, headers, peer).await?, host.current());
    let seats = current.models.seats_for(&caller).into_iter();
    Ok(seats.filter(|seat| seat.api() == api).map(model).collect())
}

/// The SDKs require a date, and a seat has none, so it is given the epoch.
fn model(seat: &Seat) -> Value {
    match seat.api() {
        Api::Anthropic => json!({
            "type": "model",
            "id": seat.name(),
            "display_name": seat.name(),
            "created_at": "1970-01-01T00:00:00Z",
            "lifecycle": "active",
            "max_tokens": seat.max_output_tokens(),
        }),
        _ => json!({"object": "model", "id": seat.name(), "created": 0, "owned_by": "lictor"}),
    }
}

fn answer(api: Api, found: Result<Value, Rebuff>) -> Response {
    found.map_or_else(|rebuff| rebuff.in_shape_of(api), |found| Json(found).into_response())
}
