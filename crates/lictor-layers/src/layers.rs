//! One module a layer. Each takes only what the layer outside it produces:
//!
//! `Submitted` → resolve → `Resolved` → authorize → `Permitted` → veto, budget → `Costed` →
//! journal → `Opened` → deadline, credentials → the raw service.
//!
//! These proofs own the request. They cannot be made, cloned or changed from outside this crate.
#![doc = include_str!("layers/order.md")]

pub mod authorize;
pub mod budget;
pub mod credentials;
pub mod deadline;
pub mod journal;
pub mod resolve;
pub mod telemetry;
pub mod veto;

use lictor_core::{Call, Error, Failure};

use self::resolve::Resolved;
use crate::Guardable;

/// How the layers between authorize and the effect stop short of a response.
pub enum Halt<C: Guardable> {
    /// The call is answered with this.
    Error(Error),
    /// The store knew better, so authorize thinks again: with an earlier call that stands for this
    /// one, or without one if a grant has lapsed.
    Again(Box<Resolved<C>>, Option<Box<Call>>),
}

/// How the real work stops short of a response.
#[derive(Debug)]
pub enum Fault {
    /// It is known to have left no effect.
    Failed(Failure),
    /// It broke off. For a read that is a failure; for an effect, the outcome is unknown.
    Broken(Failure),
}

/// The part of `Service` that every layer shares. A layer reports ready, decides, and only then
/// waits for the service inside it, with `oneshot` on a clone: readiness belongs to one instance.
macro_rules! always_ready {
    () => {
        type Future = futures_util::future::BoxFuture<'static, Result<Self::Response, Self::Error>>;

        fn poll_ready(
            &mut self,
            _: &mut std::task::Context<'_>,
        ) -> std::task::Poll<Result<(), Self::Error>> {
            std::task::Poll::Ready(Ok(()))
        }
    };
}
use always_ready;

/// A service that a layer can hold, and call from a future that outlives the borrow.
pub trait Inner<Request, Response, Error>:
    tower::Service<Request, Response = Response, Error = Error, Future: Send> + Clone + Send + 'static
{
}

impl<S, Request, Response, Error> Inner<Request, Response, Error> for S where
    S: tower::Service<Request, Response = Response, Error = Error, Future: Send>
        + Clone
        + Send
        + 'static
{
}
