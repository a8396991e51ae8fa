//! Adds the destination's secret at the last moment, and scrubs whatever comes back.

use std::error::Error;
use std::sync::Arc;

use lictor_core::{BoxError, Failure, Secrets};
use tower::{Service, ServiceExt};

use super::{Fault, always_ready};
use crate::{Guardable, Opened, payload};

/// The only layer that holds a secret.
#[derive(Clone, Debug)]
pub struct Credentials<S>(S);

impl<S> Credentials<S> {
    /// Wraps the raw service.
    pub fn new(raw: S) -> Self {
        Self(raw)
    }
}

impl<C, S> Service<Opened<C>> for Credentials<S>
where
    C: Guardable,
    S: Service<Opened<C>, Response = C::Response> + Clone + Send + 'static,
    S::Error: Into<BoxError> + Send,
    S::Future: Send,
{
    type Response = C::Response;
    type Error = Fault;
    always_ready!();

    fn call(&mut self, mut opened: Opened<C>) -> Self::Future {
        let raw = self.0.clone();
        let capability = Arc::clone(&opened.capability);
        let secrets = opened.parent.case.kernel().secrets().clone();
        Box::pin(async move {
            let work = async {
                capability.add_credentials(&mut opened.request).await?;
                let response = raw.oneshot(opened).await.map_err(Into::into)?;
                capability.scrub(response, &secrets)
            };
            work.await.map_err(|error| fault(&error, &secrets))
        })
    }
}

/// Keeps only scrubbed text of a raw error, since its fields may hold the request and its secret.
pub(super) fn fault(error: &BoxError, secrets: &Secrets) -> Fault {
    let mut fault = match error.downcast_ref::<Failure>() {
        Some(failure) => Fault::Failed(failure.clone()),
        None => {
            let error: &(dyn Error + 'static) = &**error;
            let causes: Vec<_> = std::iter::successors(Some(error), |&error| error.source())
                .take(8)
                .map(ToString::to_string)
                .collect();
            Fault::Broken(Failure::new("interrupted", causes.join(": ")))
        }
    };
    let (Fault::Failed(failure) | Fault::Broken(failure)) = &mut fault;
    let scrubber = secrets.scrubber();
    payload::tidy_message(&mut failure.code, &scrubber);
    payload::tidy_message(&mut failure.message, &scrubber);
    fault
}
