//! Says who decided what about a request, from the journal.

use std::collections::BTreeMap;

use lictor::host::StoredCall;
use lictor::{BoxError, Context, EffectKind, ErrorKind, Parent, Refusal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::gate::{Gate, Kitchen};
use crate::standing::{Loaded, is_about, since};
use crate::step::{Planned, READ, Step};

/// Enough of a record to read it, and to find it in an export.
const FIELDS: [&str; 12] = [
    "seq", "time", "kind", "rule", "person", "decision", "channel", "verified", "code", "amounts",
    "policy", "hash",
];

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ExplainDecision {
    request_id: String,
}

impl Step for ExplainDecision {
    const NAME: &'static str = "explain_decision";
    const ABOUT: &'static str =
        "Explain from the journal why an order waited, ran or was refused, and who decided.";
    const ACTION: &'static str = READ;
    const EFFECT: EffectKind = EffectKind::Read;
    type Plan = Loaded;

    async fn plan(&self, gate: &Gate, call: Context<'_>) -> Result<Planned<Loaded>, Refusal> {
        let loaded = Loaded::of(gate, Kitchen(call.caller()), &self.request_id).await?;
        Ok((self.on("journal"), Ok(loaded)))
    }

    async fn run(self, loaded: Loaded, gate: &Gate, _: &Parent) -> Result<Value, BoxError> {
        let (request, books) = (&loaded.record.value, &gate.books);
        let (kitchen, id, since) = (&request.kitchen, &request.id, since(request));
        let mut found = books.calls_about(kitchen, id, since).await?;
        let truncated = found.len() >= 100;
        // However many refusals came since, the calls that a person saw are told.
        found.extend(books.parked_about(kitchen, id, since).await?);
        found.retain(|call| is_about(call, request));
        let charged = request.order.iter().flat_map(|order| &order.charges).map(|(call, _)| *call);
        let questions = request.concerns.iter().map(|concern| concern.question);
        for call in Vec::from_iter(charged.chain(questions).chain([request.submitted_in])) {
            found.extend(books.call(kitchen, call).await?);
        }

        let (mut calls, mut story) = (BTreeMap::new(), BTreeMap::new());
        for call in BTreeMap::from_iter(found.iter().map(|call| (call.call_id, call))).into_values()
        {
            let records = books.journal(kitchen, call.call_id).await?;
            for record in &records {
                story.extend(sentence(call, record).map(|told| (record["seq"].as_u64(), told)));
            }
            calls.insert(
                records.first().and_then(|first| first["seq"].as_u64()),
                json!({
                    "call_id": call.call_id,
                    "tool": call.tool,
                    "status": call.state,
                    "facts": call.facts,
                    "records": Vec::from_iter(records.iter().map(abridged)),
                }),
            );
        }
        Ok(json!({
            "request_id": id,
            "state": loaded.standing(gate).state(),
            "summary": Vec::from_iter(story.into_values()).join(" "),
            "calls": Vec::from_iter(calls.into_values()),
            "truncated": truncated,
        }))
    }
}

fn sentence(call: &StoredCall, record: &Value) -> Option<String> {
    let text = |value: &Value| value.as_str().unwrap_or("?").to_owned();
    let (tool, rule, person) =
        (call.tool.as_deref()?, text(&record["rule"]), text(&record["person"]));
    let total = call.facts["total"].as_str();
    let what = total.map_or(tool.into(), |total| format!("{tool} for {total} eur"));
    Some(match (record["kind"].as_str()?, &call.outcome) {
        ("opened", _) if tool == "submit_need" => "The agent submitted the need.".into(),
        ("opened", Ok(_)) if tool == "choose_option" => {
            format!("The agent itself chose the option {}.", text(&call.arguments["option"]))
        }
        ("opened", Ok(_)) if tool == "withdraw_order" => "The agent withdrew it.".into(),
        ("opened", Ok(_)) if total.is_some() => format!("{what} ran under the rule {rule}."),
        ("asked", _) => "A concern was put to the buyer.".into(),
        ("answered", _) if record["verified"] == true => format!("{person} answered it, verified."),
        ("answered", _) => format!("An answer came unverified ({}).", text(&record["channel"])),
        ("parked", _) => format!("{what} waited for a person, under the rule {rule}."),
        ("decided", _) if record["decision"] == "approve" => format!("{person} approved {what}."),
        ("decided", _) => format!("{person} denied {what}."),
        ("refused", Err(ErrorKind::Refused(why))) => format!("{what} was refused: {}", why.message),
        ("credited", _) => {
            format!("{} eur went back to the budget.", text(&record["amounts"][0]["amount"]))
        }
        _ => return None,
    })
}

fn abridged(record: &Value) -> Value {
    FIELDS.iter().filter_map(|&field| Some((field, record.get(field)?.clone()))).collect()
}
