//! `/v1/triggers/NAME`: a webhook's door. A signature stands in for the token.

use axum::Json;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use lictor_agent::triggers::{DeliveryError, Receipt};
use lictor_core::RefusalCode;
use lictor_layers::parts::Insides;
use serde_json::Value;

use super::params::Id;
use super::{Problem, Route, read_body};
use crate::Host;
use crate::config::DoorLimits;
use crate::openapi::{Audience, Outcome, Shape};
use crate::triggers::webhook::{Claim, Rejection};

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::post("/v1/triggers/{name}", deliver)
            .named("deliverWebhook", "Start a trigger's run. Sign it as Standard Webhooks has it.")
            .audience(&[Audience::Public])
            .header("webhook-id", "Required. The same id gives the first delivery's run.")
            .header("webhook-timestamp", "Required. When this attempt was made, in Unix seconds.")
            .header("webhook-signature", "Required. One or more signatures, parted by spaces.")
            .body::<Value>()
            .answers([Outcome::json(StatusCode::ACCEPTED, Shape::of::<Receipt>())]),
    ]
}

async fn deliver(
    State(host): State<Host>,
    Id(name): Id<String>,
    request: Request,
) -> Result<Response, Problem> {
    let current = host.current();
    let named = current.triggers.iter().find(|one| one.trigger.name == name);
    let Some((trigger, hook)) = named.and_then(|one| Some((&one.trigger, one.webhook()?))) else {
        return Err(Problem::new(StatusCode::NOT_FOUND, "No webhook trigger has this name."));
    };
    let claim = Claim::read(request.headers(), hook, Insides(&host.kernel).store().now())?;
    let limits = DoorLimits { body: hook.max_body, ..current.limits };
    let (body, _share) = read_body(request, limits).await?.map_err(|mut refusal| {
        if refusal.code == RefusalCode::TooLarge {
            refusal.message = format!("The body is over {} bytes (max_body).", hook.max_body);
        }
        refusal
    })?;
    let delivery = claim.prove(&body, hook, host.kernel.secrets()).await?;
    let receipt = host.triggers().deliver(trigger, delivery).await?;
    Ok((StatusCode::ACCEPTED, Json(receipt)).into_response())
}

impl From<Rejection> for Problem {
    fn from(rejection: Rejection) -> Self {
        let status = match &rejection {
            Rejection::Malformed(_) => StatusCode::BAD_REQUEST,
            Rejection::Stale(_) | Rejection::Forged => StatusCode::FORBIDDEN,
            Rejection::NoSecret(why) => {
                tracing::warn!("a webhook cannot be verified: {why}");
                StatusCode::SERVICE_UNAVAILABLE
            }
        };
        Self::new(status, rejection.to_string())
    }
}

impl From<DeliveryError> for Problem {
    fn from(error: DeliveryError) -> Self {
        if matches!(error, DeliveryError::Full) {
            let detail = format!("Send it again later: {error}.");
            return Self::new(StatusCode::TOO_MANY_REQUESTS, detail)
                .with_header(header::RETRY_AFTER, "60");
        }
        tracing::warn!("a webhook cannot start its run: {error}");
        let detail = "The host cannot start the run just now; its log says why. Send it again.";
        Self::new(StatusCode::SERVICE_UNAVAILABLE, detail)
    }
}
