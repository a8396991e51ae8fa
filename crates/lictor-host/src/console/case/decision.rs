//! Turns a form into a decision for the desk.

use std::time::Duration;

use axum::http::StatusCode;
use axum::response::Response;
use lictor_core::Person;
use lictor_layers::parts::Insides;
use lictor_layers::{Decision, Remember};
use serde_json::json;

use super::Case;
use crate::console::Fault;
use crate::console::gate::Arrival;
use crate::console::passkeys::{self, Purpose};

/// How long the next page waits, so that it can say how a quick call ended.
const OUTCOME_WAIT: Duration = Duration::from_secs(1);

pub(in crate::console) enum Progress {
    /// The script asked what the passkey is to sign.
    Challenged(Response),
    Approved,
    Denied,
}

pub(in crate::console) async fn decide(
    arrival: &Arrival,
    person: &Person,
    case: &Case,
    digest: Option<&str>,
) -> Result<Progress, Fault> {
    let call = &case.call;
    if digest.and_then(|digest| digest.parse().ok()) != Some(call.digest) {
        let message = "Nothing was decided: this is not the call that your page showed. Read it \
            again as it now stands, then decide.";
        return Err(Fault::new(StatusCode::CONFLICT, message));
    }
    let word = arrival.field("decision").unwrap_or_default();
    let (mut decision, terms) = match word {
        "approve" => (Decision::approve(), None),
        "deny" => (Decision::deny(), None),
        "remember" => {
            let (pattern, lasts) = terms(arrival)?;
            let remember = Remember::pattern(pattern).lasting(lasts);
            (
                Decision::approve().remember(remember),
                Some(json!({"pattern": pattern, "seconds": lasts.as_secs()})),
            )
        }
        _ => return Err(Fault::invalid("The decision must be \"approve\" or \"deny\".")),
    };
    if let Some(reason) = arrival.field("reason") {
        decision = decision.reason(reason);
    }

    let signed =
        json!({"call_id": call.id, "digest": call.digest, "decision": word, "terms": terms});
    let purpose = Purpose::new(person, &call.id.to_string(), signed);
    if passkeys::is_wanted(arrival) {
        return passkeys::challenge(arrival, &purpose).await.map(Progress::Challenged);
    }
    if arrival.field("signature").is_some() {
        decision = decision.signed_with_passkey(passkeys::verify(arrival, &purpose).await?);
    }
    arrival.host.kernel.desk().decide(person, call.id, call.digest, decision).await?;
    Ok(if word == "deny" { Progress::Denied } else { Progress::Approved })
}

impl Case {
    /// Gives an approved call a moment to run.
    pub(in crate::console) async fn let_run(self, arrival: &Arrival) {
        let approvals = self.call.approvals.len();
        let has_settled = |call: &lictor_core::Call| {
            call.state.is_over()
                || (call.approvals.len() > approvals && call.open_asks().next().is_some())
        };
        Insides(&arrival.host.kernel).until(self.call, OUTCOME_WAIT, has_settled).await;
    }
}

fn terms(arrival: &Arrival) -> Result<(&str, Duration), Fault> {
    let lasts = arrival.field("for").and_then(|lasts| humantime::parse_duration(lasts).ok());
    let fix = "To remember an approval, give a pattern and a time, such as \"docs/**\" and \"1h\".";
    arrival.field("pattern").zip(lasts).ok_or_else(|| Fault::invalid(fix))
}
