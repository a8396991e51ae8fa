//! Signing in with a token or at an identity provider, and signing out.

pub(super) mod provider;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use lictor_core::{Person, random};
use maud::html;

use super::gate::{Arrival, Cookie, Visit, csrf_token, query, session};
use super::{Fault, Reply, layout};

pub(super) async fn show(arrival: Arrival) -> Reply {
    Ok(form(&arrival, None))
}

pub(super) fn demanded(arrival: &Arrival) -> Response {
    form(arrival, Some(&Fault::new(StatusCode::UNAUTHORIZED, "You are not signed in.")))
}

pub(super) async fn with_token(arrival: Arrival) -> Reply {
    let person = async {
        arrival.check_csrf(Cookie::Visitor)?;
        let token = arrival.field("token").ok_or_else(|| Fault::invalid("Enter your token."))?;
        arrival.owner_of(token).await
    };
    match person.await {
        Ok(person) => admit(&arrival, &person, next(&arrival)).await,
        Err(fault) => Ok(form(&arrival, Some(&fault))),
    }
}

pub(super) async fn out(visit: Visit) -> Reply {
    session::end(&visit).await?;
    Ok(visit.site.with_cookie(visit.site.redirect("/sign-in"), Cookie::Session, None))
}

async fn admit(arrival: &Arrival, person: &Person, next: &str) -> Reply {
    let cookie = session::start(arrival, person).await?;
    Ok(arrival.site.with_cookie(arrival.site.redirect(next), Cookie::Session, Some(&cookie)))
}

/// Where to go afterwards. It is put after `/console`, and cannot climb out of that.
fn next(arrival: &Arrival) -> &str {
    let is_plain = |next: &&str| {
        let path = next.split('?').next().unwrap_or_default();
        next.starts_with(['/', '?'])
            && next.len() <= 1024
            && next.bytes().all(|byte| byte.is_ascii_graphic())
            && path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/_-".contains(&byte))
    };
    arrival.field("next").filter(is_plain).unwrap_or_default()
}

fn form(arrival: &Arrival, fault: Option<&Fault>) -> Response {
    let (site, fresh) = (&arrival.site, hex::encode(random::<32>()));
    let visitor = arrival.cookie(Cookie::Visitor).unwrap_or(&fresh);
    let has_provider = arrival.host.current().identities.oidc().is_some();
    let begin = site.absolute(&format!("/oidc/begin{}", query(&[("next", next(arrival))])));
    let body = html! {
        p.lead { "See what your agents are asking for, and decide." }
        @if let Some(fault) = fault { (fault.alert()) }
        div.card.stack {
            @if has_provider {
                a.button.primary href=(begin) { "Sign in with your organisation" }
                p.or { "or" }
            }
            form.stack method="post" action=(site.to("/sign-in")) {
                input type="hidden" name="csrf" value=(csrf_token(visitor));
                input type="hidden" name="next" value=(next(arrival));
                label {
                    "Your token"
                    input type="password" name="token" autocomplete="current-password" required
                        autofocus[!has_provider];
                }
                button.primary[!has_provider] { "Sign in" }
            }
        }
        p.faint {
            "Your token is the one that the configuration gives you under " code { "[people]" }
            ". If it gives none, the host has written one to " code { "tokens/" }
            " in its state directory."
        }
    };
    let status = fault.map_or(StatusCode::OK, |fault| fault.status);
    let page = (status, layout::alone(site, "Sign in", &body)).into_response();
    site.with_cookie(page, Cookie::Visitor, Some(visitor))
}
