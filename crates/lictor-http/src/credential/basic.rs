//! Basic authentication, in which base64 hides the place where a secret goes.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderName, HeaderValue};
use lictor_core::{Failure, Secrets};
use secrecy::ExposeSecret;
use secrecy::zeroize::Zeroizing;

use super::Credential;

/// The request's `Authorization` with the secret in it, if that is Basic and its name or password
/// is the placeholder of a credential that is bound to `resource`.
pub(crate) async fn redeem_placeholder(
    all: &[Credential],
    resource: &str,
    headers: &HeaderMap,
    secrets: &Secrets,
) -> Result<Option<(HeaderName, HeaderValue)>, Failure> {
    let Some(parts) = presented(headers) else { return Ok(None) };
    let is_meant =
        |one: &&Credential| parts.contains(&one.placeholder()) && one.is_bound_to(resource);
    let Some(credential) = all.iter().find(is_meant) else { return Ok(None) };
    let (secret, placeholder) = (credential.read(secrets).await?, credential.placeholder());
    let parts = parts.each_ref().map(|part| match *part == placeholder {
        true => secret.expose_secret().trim(),
        false => part.as_str(),
    });
    let value = credential.as_header(&encode(&Zeroizing::new(parts.join(":"))))?;
    Ok(Some((AUTHORIZATION, value)))
}

/// The name and the password that a request signs in with, if it uses Basic.
fn presented(headers: &HeaderMap) -> Option<[String; 2]> {
    let encoded = after_scheme(headers.get(AUTHORIZATION)?.to_str().ok()?)?;
    let pair = String::from_utf8(STANDARD.decode(encoded).ok()?).ok()?;
    let (name, password) = pair.split_once(':')?;
    Some([name.into(), password.into()])
}

/// The `name:password` of a format that has one. Base64 has no colon, so it is still to be encoded.
pub(super) fn pair_in(format: &str) -> Option<&str> {
    after_scheme(format).filter(|pair| pair.contains(':'))
}

pub(super) fn encode(pair: &str) -> Zeroizing<String> {
    Zeroizing::new(format!("Basic {}", *Zeroizing::new(STANDARD.encode(pair))))
}

fn after_scheme(value: &str) -> Option<&str> {
    let (scheme, rest) = value.trim().split_once(' ')?;
    scheme.eq_ignore_ascii_case("basic").then(|| rest.trim())
}
