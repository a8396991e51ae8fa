//! Works out what a call must set aside. The journal's first commit is what reserves it, so that
//! no other task, process or machine can take the same part.

use lictor_core::Hold;
use tower::{Service, ServiceExt};

use super::{Halt, Inner, always_ready};
use crate::{Answer, Guardable, Permitted};

/// A permitted request and its holds. Only the budget layer makes one.
pub struct Costed<C: Guardable> {
    pub(super) permitted: Permitted<C>,
    pub(super) holds: Vec<Hold>,
}

/// Prices a call against every budget that it falls under.
#[derive(Clone, Debug)]
pub struct Budget<S>(S);

impl<S> Budget<S> {
    /// Wraps `inner`.
    pub fn new(inner: S) -> Self {
        Self(inner)
    }
}

impl<C, S> Service<Permitted<C>> for Budget<S>
where
    C: Guardable,
    S: Inner<Costed<C>, Answer<C::Response>, Halt<C>>,
{
    type Response = Answer<C::Response>;
    type Error = Halt<C>;
    always_ready!();

    fn call(&mut self, permitted: Permitted<C>) -> Self::Future {
        let inner = self.0.clone();
        match permitted.resolved.case.holds() {
            Ok(holds) => Box::pin(inner.oneshot(Costed { permitted, holds })),
            Err(refusal) => Box::pin(async move {
                let resolved = permitted.resolved;
                let seen = resolved.case.seen_or_refuse(refusal).await.map_err(Halt::Error)?;
                Err(Halt::Again(Box::new(resolved), Some(seen)))
            }),
        }
    }
}
