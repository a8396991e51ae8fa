//! Ceiling, rules and consent: refuses a call, parks it, or hands on a [`Permitted`].

mod consent;
mod follow;
mod judge;
mod park;
mod review;

use lictor_core::{Call, CallId, Error, Refusal, RefusalCode, sabotage};
use lictor_policy::Caller;
use serde_json::Value;
use tokio::time::{Instant, timeout};
use tower::{Service, ServiceExt};

pub(crate) use self::consent::Basis;
use self::follow::Next;
pub(crate) use self::review::withdrawn;
use super::resolve::{CHECK_WAIT, Resolved};
use super::{Halt, Inner, always_ready};
use crate::case::Case;
use crate::{Answer, Guardable, Network};

/// How often one call may lose a race for a grant or an approval before it gives up.
const MOST_ROUNDS: usize = 64;

/// A request that the ceiling, the rules and every person asked have let through.
///
/// Only the authorize layer makes one, and the layers inside it take nothing else.
pub struct Permitted<C: Guardable> {
    pub(super) resolved: Resolved<C>,
    pub(super) basis: Basis,
}

impl<C: Guardable> Permitted<C> {
    /// The request, exactly as it will run.
    pub fn request(&self) -> &C::Request {
        &self.resolved.request
    }

    /// The call's id.
    pub fn call_id(&self) -> CallId {
        self.resolved.case.ticket.id
    }

    /// Whose call it is.
    pub fn caller(&self) -> &Caller {
        &self.resolved.case.ticket.caller
    }

    /// What the host worked out about it.
    pub fn facts(&self) -> &Value {
        &self.resolved.case.description.facts
    }

    /// The rule that let it through.
    pub fn rule(&self) -> &str {
        &self.basis.rule
    }
}

/// Decides whether a call may run.
#[derive(Clone, Debug)]
pub struct Authorize<S>(S);

impl<S> Authorize<S> {
    /// Wraps `inner`.
    pub fn new(inner: S) -> Self {
        Self(inner)
    }
}

impl<C, S> Service<Resolved<C>> for Authorize<S>
where
    C: Guardable,
    S: Inner<Permitted<C>, Answer<C::Response>, Halt<C>>,
{
    type Response = Answer<C::Response>;
    type Error = Error;
    always_ready!();

    fn call(&mut self, mut resolved: Resolved<C>) -> Self::Future {
        let inner = self.0.clone();
        let arrived = Instant::now();
        Box::pin(async move {
            for _ in 0..MOST_ROUNDS {
                let seen = match clear(&mut resolved).await? {
                    Clearance::Seen(call) => Some(call),
                    Clearance::Run(basis) => {
                        match inner.clone().oneshot(Permitted { resolved, basis }).await {
                            Ok(answer) => return Ok(answer),
                            Err(Halt::Error(error)) => return Err(error),
                            Err(Halt::Again(returned, seen)) => {
                                resolved = *returned;
                                seen
                            }
                        }
                    }
                };
                if let Some(call) = seen {
                    match Box::pin(follow::follow(resolved, *call, arrived)).await? {
                        Next::Answer(answer) => return Ok(answer),
                        Next::Judge(again) => resolved = *again,
                    }
                }
            }
            let message = "Too many identical calls are competing for one approval. Send fewer.";
            Err(resolved.case.refuse(Refusal::new(RefusalCode::RateLimited, message)).await)
        })
    }
}

enum Clearance {
    /// It may run, on this basis.
    Run(Basis),
    /// This stored call stands for it: an earlier one, or itself, now parked.
    Seen(Box<Call>),
}

async fn clear<C: Guardable>(resolved: &mut Resolved<C>) -> Result<Clearance, Error> {
    let Resolved { request, capability, case } = resolved;
    if let Some(objection) = case.description.objection.clone() {
        return match judge::judge(case, Network::Public) {
            Ok(_) => Box::pin(case.seen_or_refuse(objection)).await.map(Clearance::Seen),
            Err(refusal) => turn_away(case, refusal).await,
        };
    }
    let demands = match unchanged(case).and_then(|()| judge::judge(case, Network::Public)) {
        Ok(demands) => demands,
        Err(refusal) => return turn_away(case, refusal).await,
    };
    let mut basis = match consent::gather(case, demands).await {
        Ok(Ok(basis)) => basis,
        Ok(Err(open)) if case.ticket.family.is_some() => {
            return turn_away(case, consent::child_cannot_ask(&open)).await;
        }
        Ok(Err(open)) => return Box::pin(park::park(case, open)).await.map(Clearance::Seen),
        Err(unavailable) => return turn_away(case, unavailable).await,
    };
    let located = timeout(CHECK_WAIT, capability.locate(request)).await;
    let refusal = match located.unwrap_or_else(|_| Err(Case::too_slow("The lookup", CHECK_WAIT))) {
        Ok(Network::Public) => None,
        // A private address can only take permission away, so the consent gathered still serves.
        Ok(network) => {
            basis.network = network;
            judge::judge(case, network).err()
        }
        Err(refusal) => Some(refusal),
    };
    match refusal {
        Some(refusal) => turn_away(case, refusal).await,
        None => Ok(Clearance::Run(basis)),
    }
}

/// An approval is for one exact call.
fn unchanged(case: &Case) -> Result<(), Refusal> {
    match &case.ticket.resumed {
        Some(approved) if approved.digest != case.digest && !sabotage::bypassed("recheck") => {
            Err(Refusal::new(
                RefusalCode::ResourceChanged,
                "What this call would act on has changed since it was sent for approval.",
            ))
        }
        _ => Ok(()),
    }
}

/// A known key needs no rule that allows it, but a deny and the ceiling still stop it.
async fn turn_away(case: &Case, refusal: Refusal) -> Result<Clearance, Error> {
    if refusal.code == RefusalCode::PermissionRequired {
        Box::pin(case.seen_or_refuse(refusal)).await.map(Clearance::Seen)
    } else {
        Err(case.refuse(refusal).await)
    }
}
