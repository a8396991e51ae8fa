//! What every request to the console passes, and every answer carries.

mod arrival;
pub(super) mod session;
mod site;

use std::ops::Deref;

use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::Response;
use axum::routing;
use lictor_core::{Person, Role, sabotage};
use maud::{Markup, html};

pub(super) use self::arrival::{Arrival, csrf_token, query};
pub(super) use self::site::{Cookie, Site};
use super::{Fault, Reply, sign_in};
use crate::Host;
use crate::rest::Route;

const HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; \
         img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("x-frame-options", "DENY"),
    ("referrer-policy", "no-referrer"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-robots-tag", "noindex"),
];

/// A request from a person who is signed in.
pub(super) struct Visit {
    arrival: Arrival,
    pub(super) person: Person,
}

impl Deref for Visit {
    type Target = Arrival;

    fn deref(&self) -> &Arrival {
        &self.arrival
    }
}

impl Visit {
    pub(super) fn has_any(&self, roles: &[Role]) -> bool {
        roles.iter().any(|&role| self.person.has(role))
    }

    /// The hidden field that each of this session's forms has.
    pub(super) fn csrf(&self) -> Markup {
        let token = self.cookie(Cookie::Session).map(csrf_token);
        html! { input type="hidden" name="csrf" value=[token]; }
    }
}

pub(super) trait Handler<T>: Copy + Send + Sync + 'static {
    fn handle(self, request: T) -> impl Future<Output = Reply> + Send;
}

impl<T, H, F> Handler<T> for H
where
    H: Fn(T) -> F + Copy + Send + Sync + 'static,
    F: Future<Output = Reply> + Send,
{
    fn handle(self, request: T) -> impl Future<Output = Reply> + Send {
        self(request)
    }
}

/// A page that anyone who is signed in may read.
pub(super) fn page(path: &'static str, handler: impl Handler<Visit>) -> Route {
    open(Method::GET, path, move |arrival: Arrival| async move {
        match arrival.person().await? {
            Some(person) => handler.handle(Visit { arrival, person }).await,
            None if !arrival.wants_a_page() => Ok(sign_in::demanded(&arrival)),
            None => {
                Ok(arrival.site.redirect(&format!("/sign-in{}", query(&[("next", &arrival.here)]))))
            }
        }
    })
}

/// A form, which takes a session, its CSRF token and one of `roles`.
pub(super) fn action(
    path: &'static str,
    roles: &'static [Role],
    handler: impl Handler<Visit>,
) -> Route {
    open(Method::POST, path, move |arrival: Arrival| async move {
        let person = session::person(&arrival).await?.ok_or_else(signed_out)?;
        arrival.check_csrf(Cookie::Session)?;
        let visit = Visit { arrival, person };
        if !visit.has_any(roles) && !sabotage::bypassed("roles") {
            let roles = Vec::from_iter(roles.iter().map(Role::to_string)).join(" or ");
            return Err(Fault::forbidden(format!("This takes the role {roles}.")));
        }
        handler.handle(visit).await
    })
}

/// A route that takes no sign-in. A POST is still refused if it comes from another site's page.
pub(super) fn open(method: Method, path: &'static str, handler: impl Handler<Arrival>) -> Route {
    let serve = move |State(host): State<Host>, request: Request| async move {
        let site = Site::of(&host, request.headers());
        let reply = match Arrival::of(host, site.clone(), request).await {
            Ok(arrival) => handler.handle(arrival).await,
            Err(fault) => Err(fault),
        };
        hardened(reply.unwrap_or_else(|fault| fault.page(&site)))
    };
    let router = if method == Method::POST { routing::post(serve) } else { routing::get(serve) };
    Route::new(method, path, router)
}

fn hardened(mut response: Response) -> Response {
    let is_unknown = response.status() == StatusCode::UNAUTHORIZED;
    let headers = response.headers_mut();
    for (name, value) in HEADERS {
        headers.insert(name, HeaderValue::from_static(value));
    }
    if is_unknown {
        headers
            .insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer realm=\"lictor\""));
    }
    response
}

fn signed_out() -> Fault {
    Fault::new(
        StatusCode::UNAUTHORIZED,
        "Your sign-in has ended, so nothing was changed. Sign in again.",
    )
}
