//! `/v1/grants` and `/v1/budgets`.

use axum::Json;
use axum::extract::State;
use axum::http::Uri;
use lictor_core::store::Page;
use lictor_core::{Balance, Grant, GrantId};
use schemars::JsonSchema;
use serde::Serialize;

use super::auth::{APerson, Anyone};
use super::params::{self, Cursor, Id};
use super::route::{AGENTS_AND_PEOPLE, PEOPLE};
use super::{Problem, Route};
use crate::openapi::Audience::{Approver, Operator};
use crate::openapi::Described;
use crate::{Host, books};

#[derive(Serialize, JsonSchema)]
struct GrantPage {
    grants: Vec<Described<Grant>>,
    #[schemars(with = "Option<String>")]
    next: Option<GrantId>,
}

#[derive(Serialize, JsonSchema)]
struct BudgetPage {
    budgets: Vec<Described<Balance>>,
    next: Option<String>,
}

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/v1/grants", grants)
            .named("listGrants", "List the remembered approvals that can still be used.")
            .audience(PEOPLE)
            .query::<Cursor>(),
        Route::post("/v1/grants/{id}/revoke", revoke)
            .named("revokeGrant", "End a remembered approval.")
            .audience(&[Approver, Operator]),
        Route::get("/v1/budgets", budgets)
            .named("listBudgets", "Show where each allowance stands. An agent sees its own.")
            .audience(AGENTS_AND_PEOPLE)
            .query::<Cursor>(),
    ]
}

async fn grants(
    State(host): State<Host>,
    _: APerson,
    uri: Uri,
) -> Result<Json<GrantPage>, Problem> {
    let page = host.kernel.desk().grants(params::after(&uri)?).await?;
    Ok(Json(GrantPage { grants: Described::each(page.items), next: page.next }))
}

async fn revoke(
    State(host): State<Host>,
    APerson(person): APerson,
    Id(id): Id<GrantId>,
) -> Result<Json<Described<Grant>>, Problem> {
    Ok(Json(Described(host.kernel.desk().revoke_grant(&person, id).await?)))
}

async fn budgets(
    State(host): State<Host>,
    who: Anyone,
    uri: Uri,
) -> Result<Json<BudgetPage>, Problem> {
    let (after, desk) = (params::after(&uri)?, host.kernel.desk());
    let page = match who.caller() {
        Some(caller) => Page::new(desk.balances_of(caller).await?, None),
        None => books::balances(&desk, after).await?,
    };
    Ok(Json(BudgetPage { budgets: Described::each(page.items), next: page.next }))
}
