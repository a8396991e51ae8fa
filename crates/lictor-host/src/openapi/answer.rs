//! What a route answers with, read off the type that its handler returns.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{Html, Response};
use schemars::JsonSchema;

use super::Shape;
use crate::rest::Problem;

/// One response that an operation can give.
pub(crate) struct Outcome {
    /// Without one, it stands for every status that is not listed.
    pub(super) status: Option<StatusCode>,
    pub(super) description: &'static str,
    pub(super) content: Option<(&'static str, Shape)>,
}

impl Outcome {
    pub(crate) fn empty(status: StatusCode) -> Self {
        let description = status.canonical_reason().unwrap_or_default();
        Self { status: Some(status), description, content: None }
    }

    pub(crate) fn json(status: StatusCode, shape: Shape) -> Self {
        Self { content: Some(("application/json", shape)), ..Self::empty(status) }
    }

    /// A 200 that is not JSON.
    pub(crate) fn text(media_type: &'static str, description: &'static str) -> Self {
        let content = Some((media_type, Shape::of::<String>()));
        Self { status: Some(StatusCode::OK), description, content }
    }

    pub(crate) fn problem() -> Self {
        let content = Some(("application/problem+json", Shape::of::<Problem>()));
        Self { status: None, description: "The request was not carried out.", content }
    }

    /// An error in another protocol's own form.
    pub(crate) fn json_error(shape: Shape) -> Self {
        Self { content: Some(("application/json", shape)), ..Self::problem() }
    }
}

/// A type that a handler returns.
pub(crate) trait Answer {
    fn outcomes() -> Vec<Outcome>;
}

impl<T: JsonSchema> Answer for Json<T> {
    fn outcomes() -> Vec<Outcome> {
        vec![Outcome::json(StatusCode::OK, Shape::of::<T>())]
    }
}

impl<T> Answer for Html<T> {
    fn outcomes() -> Vec<Outcome> {
        vec![Outcome::text("text/html", "A page.")]
    }
}

/// It could be anything, so the route's row has to say.
impl Answer for Response {
    fn outcomes() -> Vec<Outcome> {
        Vec::new()
    }
}

impl<T: Answer> Answer for Result<T, Problem> {
    fn outcomes() -> Vec<Outcome> {
        T::outcomes().into_iter().chain([Outcome::problem()]).collect()
    }
}

/// Names the type that an async function of `Arguments` returns, which axum's `Handler` hides.
pub(crate) trait Returns<Arguments> {
    type Output;
}

macro_rules! returns {
    ($($argument:ident),*) => {
        impl<F, Fut: Future, $($argument),*> Returns<($($argument,)*)> for F
        where
            F: FnOnce($($argument),*) -> Fut,
        {
            type Output = Fut::Output;
        }
    };
}

returns!();
returns!(A);
returns!(A, B);
returns!(A, B, C);
returns!(A, B, C, D);
returns!(A, B, C, D, E);
