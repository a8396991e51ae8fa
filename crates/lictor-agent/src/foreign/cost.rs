//! What a program's model calls have cost. It makes them itself, so the books are asked.

use lictor_core::Call;
use lictor_core::store::{CallFilter, Detail};
use lictor_model::Usage;
use serde::Deserialize;
use serde_json::Value;

use crate::runs::Spend;
use crate::{Drive, Halt};

/// Sets the run's cost to that of all its agent's model calls so far.
pub(super) async fn record(drive: &Drive) -> Result<(), Halt> {
    let (insides, models) = (drive.runs.insides(), drive.runs.services.models());
    let (run, agent) = (Some(drive.run.id.clone()), Some(drive.run.agent.clone()));
    let mut filter =
        CallFilter { run, agent, limit: 200, detail: Detail::Whole, ..CallFilter::default() };
    let mut cost = Spend::default();
    loop {
        let page = insides.wait(insides.store().calls(filter.clone())).await?;
        for (seat, usage) in page.items.iter().filter_map(seat_and_usage) {
            cost.add(usage, models.price(seat, usage));
        }
        filter.after = page.next;
        if filter.after.is_none() {
            break;
        }
    }
    drive
        .record_with(&drive.position("cost"), |stored| {
            stored.run.cost = cost.clone();
            (Value::Null, None)
        })
        .await
}

fn seat_and_usage(call: &Call) -> Option<(&str, Usage)> {
    call.action.as_deref().filter(|action| *action == "model:call")?;
    let (request, outcome) = call.request.as_ref().zip(call.outcome.as_ref())?;
    let stored = outcome.get("result").or(outcome.get("summary"))?;
    let seat = request["capabilities"][0]["resource"].as_str()?;
    Some((seat, Usage::deserialize(&stored["usage"]).ok()?))
}
