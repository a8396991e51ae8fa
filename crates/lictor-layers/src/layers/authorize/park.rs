//! Stores a call that needs a person.

use lictor_core::store::{Admission, Detail, Parking};
use lictor_core::{Call, Error, ErrorKind, Refusal};
use serde_json::{Value, json};

use super::judge::Question;
use crate::case::Case;
use crate::payload;

/// Gives the call as it is now stored, or the earlier one that it joins.
pub(super) async fn park(case: &Case, open: Vec<Question>) -> Result<Box<Call>, Error> {
    let (kernel, id) = (case.kernel(), case.ticket.id);
    let parking = match parking(case, open) {
        Ok(parking) => parking,
        Err(refusal) => return case.seen_or_refuse(refusal).await,
    };
    let refusal = match kernel.park(parking).await {
        Ok(Admission::Seen(call)) => return Ok(call),
        Ok(Admission::Admitted | Admission::GrantLapsed) => {
            // It is parked, whether or not it can be read back: this must not become a refusal.
            let stored = kernel.ask_store(kernel.store().call(id, Detail::Outcome)).await;
            let unread = || case.ticket.error(ErrorKind::pending(String::new(), Vec::new()));
            return stored.ok().flatten().map(Box::new).ok_or_else(unread);
        }
        Ok(Admission::Refused(refusal)) | Err(refusal) => refusal,
    };
    Err(case.refuse(refusal).await)
}

fn parking(case: &Case, open: Vec<Question>) -> Result<Parking, Refusal> {
    let (kernel, limits) = (case.kernel(), case.kernel().limits());
    let asked = open.iter().map(|question| (&question.ask.rule, json!(question.capabilities)));
    // Nobody should be asked about a call that has no price.
    let holds = case.holds()?;
    Ok(Parking {
        subject: case.subject(),
        payload: payload::parking(case, Value::from_iter(asked), &kernel.secrets().scrubber())?,
        holds: if case.description.holds_while_parked { holds } else { Vec::new() },
        asks: open.into_iter().map(|question| question.ask).collect(),
        expire_after: limits.expire_after,
        most_waiting: limits.parked_per_agent,
    })
}
