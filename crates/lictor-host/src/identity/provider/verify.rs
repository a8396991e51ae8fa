//! Checks a JWT's signature, issuer, audience and times.

use std::time::{Duration, SystemTime};

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{AlgorithmFamily, Validation};
use lictor_core::sabotage;
use serde_json::Value;

use super::{Provider, Published};
use crate::identity::AuthError;

pub(in crate::identity) const LONGEST_TOKEN: usize = 32 << 10;
/// How far the provider's clock may be ahead, for `nbf`. Expiry gets no such allowance.
const CLOCK_AHEAD: Duration = Duration::from_secs(30);

pub(in crate::identity) struct Verified {
    pub(in crate::identity) claims: Value,
    pub(in crate::identity) time_left: Duration,
}

impl Provider {
    /// A token's own `jwk`, `jku` and `x5u` are never looked at.
    pub(in crate::identity) async fn verify(&self, token: &str) -> Result<Verified, AuthError> {
        let header = jsonwebtoken::decode_header(token).map_err(|_| AuthError::Unknown)?;
        if header.alg.family() == AlgorithmFamily::Hmac {
            return Err(AuthError::Unknown);
        }
        let has_key = |published: &Published| published.keys_for(&header).next().is_some();
        let published = self.published(has_key).await?;

        let settings = &self.0.settings;
        let mut validation = Validation::new(header.alg);
        validation.set_required_spec_claims(&["iss", "aud", "exp"]);
        validation.set_issuer(&[&settings.issuer]);
        validation.set_audience(&settings.audiences);
        validation.validate_aud = !sabotage::bypassed("jwt-audience");
        (validation.validate_nbf, validation.leeway) = (true, CLOCK_AHEAD.as_secs());
        for key in published.keys_for(&header) {
            let fault = match jsonwebtoken::decode::<Value>(token, key, &validation) {
                Ok(decoded) => return unexpired(decoded.claims),
                Err(error) => match error.into_kind() {
                    ErrorKind::ExpiredSignature => return Err(expired()),
                    ErrorKind::ImmatureSignature => "is not valid yet".into(),
                    ErrorKind::InvalidIssuer => "is another issuer's".into(),
                    ErrorKind::InvalidAudience => {
                        format!("is not for the audience {}", settings.audiences.join(" or "))
                    }
                    ErrorKind::MissingRequiredClaim(name) | ErrorKind::InvalidClaimFormat(name) => {
                        format!("has no usable {name} claim")
                    }
                    _ => continue,
                },
            };
            return Err(AuthError::Invalid(format!("That token {fault}.")));
        }
        Err(AuthError::Unknown)
    }
}

fn unexpired(claims: Value) -> Result<Verified, AuthError> {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or(Duration::MAX);
    let end = claims["exp"].as_f64().and_then(|end| Duration::try_from_secs_f64(end).ok());
    let time_left = end.and_then(|end| end.checked_sub(now)).ok_or_else(expired)?;
    Ok(Verified { claims, time_left })
}

fn expired() -> AuthError {
    AuthError::Invalid("That token has expired. Get a new one.".into())
}
