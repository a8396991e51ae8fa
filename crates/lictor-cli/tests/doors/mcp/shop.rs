//! A mock upstream, which speaks 2026-07-28 over HTTP, and leaves out what it can.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use axum::extract::State;
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::client::notification;

pub(crate) struct Shop {
    /// How often `ship` was called.
    pub(crate) shipments: AtomicU32,
    /// `ship` reports progress, and then waits for one of these.
    pub(crate) releases: Semaphore,
}

pub(crate) fn quote() -> Value {
    let image = json!({"type": "image", "data": "AAAA", "mimeType": "image/png"});
    json!({"content": [image], "structuredContent": {"price": 3}, "_meta": {"shop/till": 2}})
}

pub(crate) fn definition() -> Value {
    json!({
        "name": "quote",
        "title": "Quote",
        "description": "Names a price.",
        "inputSchema": {"type": "object", "properties": {}},
        "outputSchema": {"type": "object", "required": ["price"]},
        "annotations": {"readOnlyHint": true},
        "icons": [{"src": "data:image/png;base64,AAAA"}],
        "_meta": {"shop/aisle": 1, "lictor/humanInput": true},
    })
}

impl Shop {
    /// Gives it with the configuration that puts it behind the host.
    pub(crate) async fn open() -> (Arc<Self>, String) {
        let shop = Arc::new(Self { shipments: AtomicU32::new(0), releases: Semaphore::new(0) });
        let socket = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let config = format!(
            r#"
            [upstreams.shop]
            url = "http://{}/"

            [[rules]]
            id = "shop"
            effect = "allow"
            actions = ["tool:call", "prompt:get"]
            resources = ["shop/*"]
            except = ["shop/secret"]
            "#,
            socket.local_addr().unwrap()
        );
        let routes = Router::new().route("/", axum::routing::post(answer));
        tokio::spawn(axum::serve(socket, routes.with_state(Arc::clone(&shop))).into_future());
        (shop, config)
    }
}

async fn answer(State(shop): State<Arc<Shop>>, Json(request): Json<Value>) -> Response {
    let ship = json!({"name": "ship", "inputSchema": {"type": "object"}});
    let sloppy = json!({"name": "sloppy", "inputSchema": {}, "title": "Kept", "icons": ["x.png"]});
    let mut result = match request["method"].as_str().unwrap_or_default() {
        "server/discover" => json!({
            "supportedVersions": ["2026-07-28"],
            "capabilities": {"tools": {}, "prompts": {}},
        }),
        "tools/list" => json!({"tools": [definition(), ship, sloppy]}),
        "prompts/list" => json!({"prompts": [{"name": "greet"}, {"name": "secret"}]}),
        "prompts/get" => json!({"messages": [], "description": "Hello."}),
        _ if request["params"]["name"] == "sloppy" => {
            json!({"content": [{"type": "smell"}], "isError": true})
        }
        _ => quote(),
    };
    result["resultType"] = "complete".into();
    let response = json!({"jsonrpc": "2.0", "id": request["id"], "result": result});
    if request["params"]["name"] != "ship" {
        return Json(response).into_response();
    }
    shop.shipments.fetch_add(1, Ordering::SeqCst);
    let token = &request["params"]["_meta"]["progressToken"];
    let progress = notification("progress", json!({"progressToken": token, "progress": 1}));
    let released = async move {
        shop.releases.acquire().await.unwrap().forget();
        response
    };
    let messages = stream::iter([progress]).chain(stream::once(released));
    let event = |message: Value| Ok::<_, Infallible>(Event::default().data(message.to_string()));
    Sse::new(messages.map(event)).into_response()
}
