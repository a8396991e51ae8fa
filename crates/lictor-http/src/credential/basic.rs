//! Basic authentication, in which base64 hides the place where a secret goes.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::HeaderMap;
use http::header::AUTHORIZATION;
use secrecy::zeroize::Zeroizing;

/// The name and the password that a request signs in with, if it uses Basic.
pub(super) fn presented(headers: &HeaderMap) -> Option<[String; 2]> {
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
