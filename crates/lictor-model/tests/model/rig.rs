//! A kernel with two seats, and a provider that plays canned replies in turn.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use lictor_core::{Clock, Decimal, SystemClock, Unit};
use lictor_http::Client;
use lictor_layers::{Kernel, Secret};
use lictor_model::{Api, Completion, Endpoint, ModelError, ModelHandle, ModelRequest, Models};
use lictor_model::{Price, Seat, SeatBuilder};
use lictor_policy::{Budget, Caller, Policy, Rule};
use lictor_store::sqlite::Sqlite;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::TcpListener;

pub(crate) const KEY: &str = "sk-made-up-0123456789";

pub(crate) struct Rig {
    pub(crate) kernel: Kernel,
    pub(crate) models: ModelHandle,
    provider: Arc<Mutex<Provider>>,
    _dir: TempDir,
}

#[derive(Default)]
struct Provider {
    replies: VecDeque<Response<Full<Bytes>>>,
    received: Vec<Value>,
}

impl Rig {
    pub(crate) async fn new() -> Self {
        Self::with(|seat| seat.max_output_tokens(4000)).await
    }

    /// With room for anything in dollars and in tokens.
    pub(crate) async fn with(adjust: impl Fn(SeatBuilder) -> SeatBuilder) -> Self {
        let budget = |id, unit| Budget::new(id, unit, Decimal::from(u64::MAX));
        let budgets = vec![budget("spend", Unit::USD), budget("size", Unit::TOKENS)];
        Self::under(budgets, Arc::new(SystemClock), adjust).await
    }

    /// The seats are `openai` and `anthropic`.
    pub(crate) async fn under(
        budgets: Vec<Budget>,
        clock: Arc<dyn Clock>,
        adjust: impl Fn(SeatBuilder) -> SeatBuilder,
    ) -> Self {
        let (dir, provider) = (TempDir::new().unwrap(), Arc::default());
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        tokio::spawn(serve(listener, Arc::clone(&provider)));
        let rule = Rule::allow("models").actions(["model:call"]).resources(["*"]);
        let budgets = budgets.into_iter().map(|budget| budget.actions(["model:call"]));
        let policy = budgets.fold(Policy::builder().rule(rule), |policy, one| policy.budget(one));
        let store = Sqlite::new(dir.path()).clock(clock).open().unwrap();
        let kernel = Kernel::builder(store, policy.build().unwrap()).start().await.unwrap();
        let seats = [Api::OpenAi, Api::Anthropic].map(|api| {
            let seat =
                Seat::builder(api.as_str(), api, &url, "provider-model").key(Secret::value(KEY));
            adjust(seat.price(Price::per_million(2.into(), 10.into()).cache_write(3.into())))
                .build()
                .unwrap()
        });
        let models = Models::new(Client::builder().build().unwrap(), seats).guard(&kernel);
        Self { models: models.bind(Caller::new("coder")), kernel, provider, _dir: dir }
    }

    pub(crate) fn will_answer(&self, status: u16, headers: &[(&str, &str)], body: impl ToString) {
        let head = Response::builder().status(status).header("x-request-id", "req-1");
        let head = headers.iter().fold(head, |head, (name, value)| head.header(*name, *value));
        self.provider
            .lock()
            .unwrap()
            .replies
            .push_back(head.body(body.to_string().into()).unwrap());
    }

    pub(crate) fn received(&self) -> Vec<Value> {
        self.provider.lock().unwrap().received.clone()
    }

    /// Sends `fields` to the seat that speaks this endpoint's API.
    pub(crate) async fn ask(
        &self,
        endpoint: Endpoint,
        mut fields: Value,
    ) -> Result<Completion, ModelError> {
        fields["model"] = endpoint.api().as_str().into();
        self.models.complete(ModelRequest::new(endpoint, fields.to_string())).await
    }

    pub(crate) async fn whole(&self, endpoint: Endpoint, reply: Value) -> Completion {
        self.will_answer(200, &[], reply);
        self.ask(endpoint, json!({})).await.unwrap()
    }

    /// An event that is a string is sent as it is.
    pub(crate) async fn streamed(&self, endpoint: Endpoint, events: &[Value]) -> Completion {
        let event =
            |data: &Value| data.as_str().map_or_else(|| format!("data: {data}\n\n"), Into::into);
        self.will_answer(200, &[], String::from_iter(events.iter().map(event)));
        self.ask(endpoint, json!({"stream": true})).await.unwrap()
    }

    /// The last record of this kind, with its payload parsed.
    pub(crate) async fn last(&self, kind: &str) -> Value {
        let lines = self.kernel.desk().journal(0).await.unwrap();
        let mut records = lines.iter().map(|line| line.parse::<Value>().unwrap());
        let mut record = records.rfind(|record| record["kind"] == kind).unwrap();
        record["payload"] = record["payload"].as_str().unwrap().parse().unwrap();
        record
    }

    /// The dollars and the tokens in the last record of this kind.
    pub(crate) async fn amounts(&self, kind: &str) -> (Decimal, u64) {
        let record = self.last(kind).await;
        let amount = |unit: &str| {
            let all = record["amounts"].as_array().unwrap();
            all.iter().find(|one| one["unit"] == unit).unwrap()["amount"].as_str().unwrap()
        };
        (amount("usd").parse().unwrap(), amount("tokens").parse().unwrap())
    }
}

async fn serve(listener: TcpListener, provider: Arc<Mutex<Provider>>) {
    while let Ok((stream, _)) = listener.accept().await {
        let provider = Arc::clone(&provider);
        let service = service_fn(move |request| answer(Arc::clone(&provider), request));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

async fn answer(
    provider: Arc<Mutex<Provider>>,
    request: Request<Incoming>,
) -> Result<Response<Full<Bytes>>, Infallible> {
    let body = request.into_body().collect().await.unwrap().to_bytes();
    let mut provider = provider.lock().unwrap();
    provider.received.push(serde_json::from_slice(&body).unwrap());
    Ok(provider.replies.pop_front().unwrap_or_else(|| Response::new("{}".into())))
}
