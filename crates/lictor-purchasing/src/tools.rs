//! The gate's tools, in the order in which an agent meets them.

mod amendments;
mod answers;
mod explanations;
mod lookups;
mod needs;
mod offers;
mod orders;
mod products;
mod quotes;

use std::sync::Arc;

use lictor::host::Tool;
use lictor::{BoxError, Description, Kernel, Parent};
use serde_json::{Value, json};

use crate::gate::Gate;
use crate::standing::Loaded;
use crate::step::{Step, tool};

pub(crate) fn all(kernel: &Kernel, gate: Gate) -> Vec<Tool> {
    let gate = &Arc::new(gate);
    vec![
        tool::<products::FindProducts>(kernel, gate),
        tool::<products::FindAlternatives>(kernel, gate),
        tool::<needs::SubmitNeed>(kernel, gate),
        tool::<answers::AnswerQuestion>(kernel, gate),
        tool::<answers::AnswerConcern>(kernel, gate).carries_an_answer(),
        tool::<quotes::ChooseOption>(kernel, gate),
        tool::<quotes::GetQuote>(kernel, gate),
        tool::<orders::PlaceOrder>(kernel, gate),
        tool::<lookups::GetOrder>(kernel, gate).waits_for("wait_seconds"),
        tool::<lookups::ListOrders>(kernel, gate),
        tool::<amendments::AmendOrder>(kernel, gate),
        tool::<orders::WithdrawOrder>(kernel, gate),
        tool::<offers::ListOffers>(kernel, gate),
        tool::<offers::AcceptOffer>(kernel, gate),
        tool::<offers::DeclineOffer>(kernel, gate),
        tool::<explanations::ExplainDecision>(kernel, gate),
    ]
}

/// A call about one request, whose resource is the product that the request is now for.
fn about(step: &impl Step, loaded: &Loaded) -> Description {
    let request = &loaded.record.value;
    step.on(request.current_product()).facts(json!({"request_id": request.id}))
}

/// Stores a request that has changed, and gives it as it now stands.
async fn save(loaded: Loaded, gate: &Gate, call: &Parent) -> Result<Value, BoxError> {
    let view = loaded.standing(gate).view();
    gate.books.transaction(call).update(&loaded.record).commit(&view).await?;
    Ok(view)
}
