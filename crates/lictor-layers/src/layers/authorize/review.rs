//! Judges an open call again whenever a permission is withdrawn, so that a stream or a process ends
//! with its own.

use std::sync::Arc;
use std::time::Duration;

use lictor_core::{Refusal, RefusalCode, sabotage};
use tokio::time::timeout;

use super::{Basis, consent, judge};
use crate::case::Case;

/// The first look waits this long, so that a short call costs none. So does one after a failure.
const GRACE: Duration = Duration::from_millis(100);
/// A timer does not follow the wall clock, so an expiry is looked at this often too.
const EXPIRY_LOOKS: Duration = Duration::from_secs(30);

/// Completes once the call would no longer be permitted.
pub(crate) async fn withdrawn(case: &Case, basis: &Basis) -> Refusal {
    if sabotage::bypassed("withdrawal") {
        return std::future::pending().await;
    }
    let kernel = case.kernel();
    let (mut withdrawals, mut pause) = (kernel.withdrawals(), GRACE);
    loop {
        drop(timeout(pause, withdrawals.changed()).await);
        if let Err(refusal) = by_policy(case, basis) {
            return refusal;
        }
        let footing = case.footing(basis.grants.iter().map(|grant| grant.id).collect());
        pause = match kernel.wait_for_store(kernel.store().objection(footing)).await {
            Ok(Some(refusal)) => return refusal,
            Ok(None) => case.ticket.caller.expires_at().map_or(Duration::MAX, |end| {
                let left = end.duration_since(kernel.store().now()).try_into();
                left.unwrap_or(GRACE).min(EXPIRY_LOOKS)
            }),
            Err(_) => GRACE,
        };
    }
}

fn by_policy(case: &Case, basis: &Basis) -> Result<(), Refusal> {
    let policy = case.kernel().policy();
    if Arc::ptr_eq(&policy, &case.ticket.policy) {
        return Ok(());
    }
    let mut now = case.clone();
    now.ticket.caller =
        policy.readmit(&case.ticket.caller, &case.ticket.policy).ok_or_else(|| {
            let message =
                format!("The agent {} is no longer configured.", case.ticket.caller.agent());
            Refusal::new(RefusalCode::PermissionDenied, message)
        })?;
    now.ticket.policy = policy;
    for question in judge::judge(&now, basis.network)?.questions {
        let is_covered =
            question.capabilities.iter().all(|need| basis.answers(&question.ask, need));
        if !is_covered && !consent::is_answered(&now, &question) {
            let message = "It now needs a person's approval. Send it again.";
            return Err(
                Refusal::new(RefusalCode::PermissionRequired, message).by_rule(question.ask.rule)
            );
        }
    }
    Ok(())
}
