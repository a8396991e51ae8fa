//! Takes one call to its result, through as many rounds of questions as the upstream needs.

use std::time::Duration;

use lictor_core::{EffectKind, Secrets};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{Plan, Subject, questions};
use crate::connection::Audience;
use crate::setback::Setback;

const MOST_ROUNDS: u32 = 10;
/// An upstream that asks nothing, and only wants to be called again, is shedding load.
const BREATHER: Duration = Duration::from_millis(100);

pub(super) async fn run(
    subject: &Subject,
    plan: &Plan,
    audience: Audience<'_>,
    secrets: &Secrets,
) -> Result<Value, Setback> {
    let mut params = plan.params.clone();
    for round in 1..=MOST_ROUNDS {
        let mut result = match send(subject, plan, params, audience).await {
            Err(setback)
                if setback.is_unknown_method() && matches!(subject, Subject::Completion) =>
            {
                return Ok(json!({"completion": {"values": []}}));
            }
            result => result?,
        };
        match result["resultType"].as_str() {
            None | Some("complete") => return Ok(result),
            Some("input_required") if round == MOST_ROUNDS => break,
            Some("input_required") => {}
            Some(_) => return Err(Setback::malformed("its resultType was not asked for")),
        }
        params = plan.params.clone();
        if let state @ Value::String(_) = result["requestState"].take() {
            params["requestState"] = state;
        }
        match result["inputRequests"].take() {
            Value::Object(requests) if !requests.is_empty() => {
                params["inputResponses"] = questions::ask(audience, requests, secrets).await?;
            }
            _ if params.get("requestState").is_some() => sleep(BREATHER * round).await,
            _ => return Err(Setback::malformed("it needs input, and does not say what")),
        }
    }
    Err(Setback::undone(
        "too_many_rounds",
        format!("still wanted input after {MOST_ROUNDS} rounds"),
    ))
}

/// A request gets a second connection only if the first cannot have carried it out.
async fn send(
    subject: &Subject,
    plan: &Plan,
    params: Value,
    audience: Audience<'_>,
) -> Result<Value, Setback> {
    let mut is_last_try = false;
    loop {
        let connection = plan.upstream.connection_soon().await?;
        if audience.observer.cancel.is_cancelled() {
            return Err(Setback::undone("cancelled", "was not sent the call, which was cancelled"));
        }
        if let (Subject::Tool { name, .. }, Some(_)) = (subject, plan.definition)
            && plan.upstream.catalog().definition_hash(name) != plan.definition
        {
            let why =
                format!("has changed its tool {name} since the call was judged; send it again");
            return Err(Setback::undone("resource_changed", why));
        }
        let outcome = connection.request(subject.method(), params.clone(), Some(audience)).await;
        let may_try_again = match &outcome {
            Err(Setback::Unsent(_)) => connection.board.lost.is_cancelled(),
            // The upstream's word that it did nothing is not enough to risk an effect twice.
            Err(Setback::SessionEnded) => plan.effect != EffectKind::Irreversible,
            _ => false,
        };
        if is_last_try || !may_try_again {
            return outcome;
        }
        is_last_try = true;
    }
}
