//! `/v1/approvals`: the queue, and decisions.

use axum::Json;
use axum::extract::{Request, State};
use axum::http::Uri;
use lictor_core::{CallId, Role};
use lictor_layers::{Decision, PendingCall, Remember};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::auth::APerson;
use super::params::{self, Cursor, Id};
use super::{Problem, Route, body};
use crate::Host;
use crate::openapi::Audience::Approver;
use crate::openapi::Described;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Verdict {
    decision: Answer,
    /// The digest that the person saw.
    digest: String,
    /// For the journal. The agent is given that of a denial.
    reason: Option<String>,
    /// Also approves later calls under the same rule. It needs `for`, `uses` or both.
    remember: Option<Terms>,
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Decision")]
enum Answer {
    Approve,
    Deny,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Terms {
    /// The resources that it covers.
    pattern: String,
    /// How long it lasts, such as "1h".
    #[serde(rename = "for")]
    lasts: Option<String>,
    uses: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
struct ApprovalPage {
    approvals: Vec<Described<PendingCall>>,
    #[schemars(with = "Option<String>")]
    next: Option<CallId>,
}

/// A decision that is stored.
#[derive(Serialize, JsonSchema)]
struct Decided {
    #[schemars(with = "String")]
    call_id: CallId,
    decision: Answer,
    person: String,
    /// Who may answer the rules that still ask.
    waiting_for: Vec<String>,
}

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/v1/approvals", list)
            .named("listApprovals", "List the parked calls, oldest first.")
            .audience(&[Approver])
            .query::<Cursor>(),
        Route::get("/v1/approvals/{id}", show)
            .named("getApproval", "Get one parked call.")
            .audience(&[Approver]),
        Route::post("/v1/approvals/{id}", decide)
            .named("decideApproval", "Approve or deny a parked call.")
            .audience(&[Approver])
            .body::<Verdict>(),
    ]
}

async fn list(
    State(host): State<Host>,
    person: APerson,
    uri: Uri,
) -> Result<Json<ApprovalPage>, Problem> {
    person.with(Role::Approver)?;
    let page = host.kernel.desk().pending(params::after(&uri)?).await?;
    Ok(Json(ApprovalPage { approvals: Described::each(page.items), next: page.next }))
}

async fn show(
    State(host): State<Host>,
    person: APerson,
    Id(id): Id<CallId>,
) -> Result<Json<Described<PendingCall>>, Problem> {
    person.with(Role::Approver)?;
    Ok(Json(Described(host.kernel.desk().pending_call(id).await?)))
}

async fn decide(
    State(host): State<Host>,
    person: APerson,
    Id(id): Id<CallId>,
    request: Request,
) -> Result<Json<Decided>, Problem> {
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
    Ok(Json(Decided { call_id: id, decision: answer, person: person.name().into(), waiting_for }))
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
