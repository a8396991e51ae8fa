//! `lictor calls`.

use lictor_host::config::Source;
use serde_json::{Value, json};
use url::form_urlencoded::Serializer;

use crate::args::{CallFilter, Calls, Desk};
use crate::client::{Client, Purpose};
use crate::output;
use crate::stop::Stop;

pub(super) async fn run(source: &Source, desk: Desk<Calls>) -> Result<(), Stop> {
    let Desk { access, action } = desk;
    let action = action.unwrap_or(Calls::List(CallFilter::default()));
    let is_resolving = matches!(action, Calls::Resolve { .. });
    let purpose = if is_resolving { Purpose::Deciding } else { Purpose::Reading };
    let client = Client::new(source, &access, purpose).await?;
    let (answer, print): (_, fn(&Value) -> _) = match action {
        Calls::List(filter) => (client.get(&format!("/v1/calls?{}", query(filter))).await?, list),
        Calls::Show { call_id } => (client.get(&format!("/v1/calls/{call_id}")).await?, show),
        Calls::Resolve { call_id, happened, reason, .. } => {
            let finding = json!({"happened": happened, "reason": reason});
            (client.post(&format!("/v1/calls/{call_id}/resolve"), &finding).await?, show)
        }
    };
    if access.json { output::json(&answer) } else { print(&answer) }
}

fn query(CallFilter { status, agent, after, limit }: CallFilter) -> String {
    let (after, limit) = (after.map(|id| id.to_string()), limit.map(|count| count.to_string()));
    let pairs = [("status", status), ("agent", agent), ("after", after), ("limit", limit)];
    let given = pairs.into_iter().filter_map(|(name, value)| Some((name, value?)));
    Serializer::new(String::new()).extend_pairs(given).finish()
}

fn list(page: &Value) -> Result<(), Stop> {
    let calls = page["calls"].as_array().map_or(&[][..], Vec::as_slice);
    let fields = ["call_id", "created_at", "agent", "tool", "status", "code", "rule"];
    output::table(calls, &fields, "There are no such calls.")?;
    if page["next"].is_string() {
        output::tell(format!(
            "\nThere are more: add `list --after {}`.",
            output::plain(&page["next"])
        ));
    }
    Ok(())
}

fn show(reply: &Value) -> Result<(), Stop> {
    let names = [
        "call_id",
        "status",
        "code",
        "message",
        "rule",
        "waiting_for",
        "question",
        "erased",
        "result",
    ];
    output::fields(reply, &names)
}
