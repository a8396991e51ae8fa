//! `/v1/approvals`: the queue, and decisions.

use axum::Json;
use axum::extract::{Request, State};
use axum::http::Uri;
use lictor_core::{CallId, Role};
use lictor_layers::{Decision, PendingCall, Remember};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::auth::APerson;
use super::params::{self, Id};
use super::{Problem, body};
use crate::Host;

#[derive(Deserialize)]
struct Cursor {
    after: Option<CallId>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Verdict {
    decision: Answer,
    digest: String,
    reason: Option<String>,
    remember: Option<Terms>,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Answer {
    Approve,
    Deny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Terms {
    pattern: String,
    #[serde(rename = "for")]
    lasts: Option<String>,
    uses: Option<u32>,
}

pub(super) async fn list(
    State(host): State<Host>,
    person: APerson,
    uri: Uri,
) -> Result<Json<Value>, Problem> {
    person.with(Role::Approver)?;
    let page = host.kernel.desk().pending(params::query::<Cursor>(&uri)?.after).await?;
    Ok(Json(json!({"approvals": page.items, "next": page.next})))
}

pub(super) async fn show(
    State(host): State<Host>,
    person: APerson,
    Id(id): Id<CallId>,
) -> Result<Json<PendingCall>, Problem> {
    person.with(Role::Approver)?;
    Ok(Json(host.kernel.desk().pending_call(id).await?))
}

pub(super) async fn decide(
    State(host): State<Host>,
    person: APerson,
    Id(id): Id<CallId>,
    request: Request,
) -> Result<Json<Value>, Problem> {
    let (person, desk) = (person.with(Role::Approver)?, host.kernel.desk());
    let Verdict { decision: answer, digest, reason, remember } =
        body::typed(request, &host).await?;
    let mut decision = match answer {
        Answer::Approve => Decision::approve(),
        Answer::Deny => Decision::deny(),
    };
    if let Some(reason) = reason {
        decision = decision.reason(reason);
    }
    if let Some(terms) = remember {
        decision = decision.remember(terms.into_remember()?);
    }
    // Text that is no digest at all is just another digest that is not this call's.
    desk.decide(&person, id, digest.parse().unwrap_or_default(), decision).await?;

    let waiting_for = desk.pending_call(id).await.map(|call| call.waiting_for).unwrap_or_default();
    Ok(Json(
        json!({"call_id": id, "decision": answer, "person": person.name(), "waiting_for": waiting_for}),
    ))
}

impl Terms {
    fn into_remember(self) -> Result<Remember, Problem> {
        let mut remember = Remember::pattern(self.pattern);
        if let Some(lasts) = self.lasts {
            remember = remember.lasting(humantime::parse_duration(&lasts).map_err(|_| {
                Problem::bad_request("the time to remember for must read like \"30m\" or \"1h\"")
            })?);
        }
        if let Some(uses) = self.uses {
            remember = remember.uses(uses);
        }
        Ok(remember)
    }
}
