//! Signing in with OpenID Connect. What is under way is kept in an encrypted cookie, so that a
//! stranger cannot make the host store anything.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use lictor_core::{Authentication, random};
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use serde_json::json;

use super::{admit, form, next};
use crate::console::gate::{Arrival, Cookie};
use crate::console::{Fault, Reply};
use crate::identity::{Pending, RelyingParty, SignInError};

pub(in crate::console) async fn begin(arrival: Arrival) -> Reply {
    let back = arrival.site.absolute("/oidc/callback").parse().map_err(|_| astray())?;
    let (address, pending) = match provider(&arrival)?.begin(&back).await {
        Ok(begun) => begun,
        Err(error) => return Ok(form(&arrival, Some(&error.into()))),
    };
    let nonce = random::<NONCE_LEN>();
    let mut sealed = json!([pending, next(&arrival)]).to_string().into_bytes();
    key(&arrival)
        .await?
        .seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut sealed)
        .map_err(|_| astray())?;
    let cookie = BASE64_URL_SAFE_NO_PAD.encode([&nonce[..], &sealed].concat());
    let onwards = Redirect::to(address.as_str()).into_response();
    Ok(arrival.site.with_cookie(onwards, Cookie::Provider, Some(&cookie)))
}

pub(in crate::console) async fn finish(arrival: Arrival) -> Reply {
    let (provider, key) = (provider(&arrival)?, key(&arrival).await?);
    let signed_in = async {
        let cookie = arrival.cookie(Cookie::Provider);
        let (pending, next) = cookie.and_then(|cookie| opened(&key, cookie)).ok_or_else(astray)?;
        let (_, query) = arrival.here.split_once('?').unwrap_or_default();
        let person = provider.finish(pending, query).await?;
        admit(&arrival, &person.authenticated_by(Authentication::Oidc), &next).await
    };
    let response = signed_in.await.unwrap_or_else(|fault| form(&arrival, Some(&fault)));
    Ok(arrival.site.with_cookie(response, Cookie::Provider, None))
}

fn opened(key: &LessSafeKey, cookie: &str) -> Option<(Pending, String)> {
    let mut bytes = BASE64_URL_SAFE_NO_PAD.decode(cookie).ok()?;
    let (nonce, sealed) = bytes.split_first_chunk_mut()?;
    let plain =
        key.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::empty(), sealed).ok()?;
    serde_json::from_slice(plain).ok()
}

fn provider(arrival: &Arrival) -> Result<RelyingParty, Fault> {
    arrival.host.current().identities.oidc().cloned().ok_or_else(Fault::not_found)
}

async fn key(arrival: &Arrival) -> Result<LessSafeKey, Fault> {
    let key = arrival.host.key("console provider cookie").await?;
    Ok(LessSafeKey::new(UnboundKey::new(&CHACHA20_POLY1305, &key).map_err(|_| astray())?))
}

fn astray() -> Fault {
    Fault::invalid("This browser has no sign-in under way. Start again, with cookies allowed.")
}

impl From<SignInError> for Fault {
    fn from(error: SignInError) -> Self {
        match error {
            SignInError::Refused(why) => Self::forbidden(why),
            SignInError::Unavailable(why) => Self::new(StatusCode::SERVICE_UNAVAILABLE, why),
        }
    }
}
