//! A team's own checks, which read a permitted call and can only refuse it.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use lictor_core::{Refusal, sabotage};
use tokio::time::timeout;
use tower::{Service, ServiceExt};

use super::resolve::CHECK_WAIT;
use super::{Halt, Inner, always_ready};
use crate::case::Case;
use crate::{Answer, Guardable, Permitted};

pub(crate) type Check<C> =
    Box<dyn Fn(&Permitted<C>) -> BoxFuture<'static, Result<(), Refusal>> + Send + Sync>;

/// Runs each check in turn.
pub struct Veto<S, C: Guardable> {
    inner: S,
    checks: Arc<[Check<C>]>,
}

impl<S, C: Guardable> Veto<S, C> {
    pub(crate) fn new(inner: S, checks: Arc<[Check<C>]>) -> Self {
        Self { inner, checks }
    }
}

impl<S: Clone, C: Guardable> Clone for Veto<S, C> {
    fn clone(&self) -> Self {
        Self::new(self.inner.clone(), Arc::clone(&self.checks))
    }
}

impl<C, S> Service<Permitted<C>> for Veto<S, C>
where
    C: Guardable,
    S: Inner<Permitted<C>, Answer<C::Response>, Halt<C>>,
{
    type Response = Answer<C::Response>;
    type Error = Halt<C>;
    always_ready!();

    fn call(&mut self, permitted: Permitted<C>) -> Self::Future {
        let Self { inner, checks } = self.clone();
        Box::pin(async move {
            for check in checks.iter() {
                let verdict = timeout(CHECK_WAIT, check(&permitted)).await;
                let verdict = verdict.unwrap_or_else(|_| Err(Case::too_slow("A veto", CHECK_WAIT)));
                if let Err(refusal) = verdict
                    && !sabotage::bypassed("veto")
                {
                    return Err(Halt::Error(permitted.resolved.case.refuse(refusal).await));
                }
            }
            inner.oneshot(permitted).await
        })
    }
}
