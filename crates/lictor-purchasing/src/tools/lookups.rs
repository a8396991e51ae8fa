//! Looking at a kitchen's own requests and orders.

use std::time::Duration;

use lictor::host::Record;
use lictor::{BoxError, Context, EffectKind, Failure, Parent, Refusal, StoreError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use crate::gate::{Gate, Kitchen};
use crate::request::Request;
use crate::standing::{Loaded, Standing, State};
use crate::step::{Planned, READ, Step};

const PAGE: u32 = 20;
/// Leaves the host's longest wait, five minutes, some time for the reply.
const LONGEST_WAIT: f64 = 295.0;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct GetOrder {
    request_id: String,
    /// While it waits for the buyer, wait up to this long for them. At most 295.
    wait_seconds: Option<f64>,
}

impl Step for GetOrder {
    const NAME: &'static str = "get_order";
    const ABOUT: &'static str = "See where a request or an order stands, and what to do next.";
    const ACTION: &'static str = READ;
    const EFFECT: EffectKind = EffectKind::Read;
    type Plan = Duration;

    async fn plan(&self, gate: &Gate, call: Context<'_>) -> Result<Planned<Duration>, Refusal> {
        Loaded::of(gate, Kitchen(call.caller()), &self.request_id).await?;
        let wait = self.wait_seconds.unwrap_or_default().clamp(0.0, LONGEST_WAIT);
        let wait = Duration::from_secs_f64(wait);
        Ok((self.on("orders").deadline(wait + Duration::from_mins(1)), Ok(wait)))
    }

    async fn run(self, wait: Duration, gate: &Gate, call: &Parent) -> Result<Value, BoxError> {
        let (end, mut withdrawn) = (Instant::now() + wait, Box::pin(call.withdrawn()));
        loop {
            let changed = gate.books.changed();
            let loaded = Loaded::of(gate, Kitchen(call.caller()), &self.request_id).await?;
            let goes_on = is_waiting(loaded.standing(gate))
                && tokio::select! {
                    changed = timeout_at(end, changed) => changed == Ok(true),
                    why = &mut withdrawn => return Err(Failure::new(why.code.as_str(), why.message).into()),
                };
            if !goes_on {
                return Ok(loaded.standing(gate).view());
            }
        }
    }
}

fn is_waiting(standing: Standing<'_>) -> bool {
    match standing.state() {
        State::AwaitingSignOff | State::BeingPlaced => true,
        State::NeedsAnswer => standing.open_concern().is_some(),
        _ => !standing.around.unfinished.is_empty(),
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ListOrders {
    /// The `next` of the page before.
    after: Option<String>,
}

impl Step for ListOrders {
    const NAME: &'static str = "list_orders";
    const ABOUT: &'static str =
        "List your kitchen's orders, and its requests that are not ordered, newest first.";
    const ACTION: &'static str = READ;
    const EFFECT: EffectKind = EffectKind::Read;
    type Plan = ();

    async fn plan(&self, _: &Gate, _: Context<'_>) -> Result<Planned<()>, Refusal> {
        Ok((self.on("orders"), Ok(())))
    }

    async fn run(self, (): (), gate: &Gate, call: &Parent) -> Result<Value, BoxError> {
        let kitchen = Kitchen(call.caller());
        let calls = gate.books.unfinished(kitchen.name()).await?;
        let (records, next) = page(gate, kitchen, self.after).await?;
        let (mut orders, mut requests) = (Vec::new(), Vec::new());
        for record in records {
            let loaded = Loaded::from_record(gate, kitchen, record, &calls).await?;
            let standing = loaded.standing(gate);
            let mut view = standing.view();
            let is_brief = |field: &String| {
                ["request_id", "state", "need", "order", "waiting"].contains(&&**field)
            };
            view.as_object_mut().into_iter().for_each(|all| all.retain(|field, _| is_brief(field)));
            let was_sent = loaded.around.attempt.is_some() && standing.require_open().is_err();
            if was_sent || standing.request.order.is_some() { &mut orders } else { &mut requests }
                .push(view);
        }
        Ok(json!({"orders": orders, "requests": requests, "next": next}))
    }
}

/// A page of the kitchen's requests, and the id after which the next begins.
pub(super) async fn page(
    gate: &Gate,
    kitchen: Kitchen<'_>,
    after: Option<String>,
) -> Result<(Vec<Record<Request>>, Option<String>), StoreError> {
    let key = |id: &str| Request::key(kitchen.name(), id);
    let page = gate.books.list::<Request>(&key(""), after.as_deref().map(key), PAGE).await?;
    let next = page.next.and(page.items.last()).map(|last| last.value.id.clone());
    Ok((page.items, next))
}
