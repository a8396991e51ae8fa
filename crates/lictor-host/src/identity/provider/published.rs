//! A provider's discovery document and its keys.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jsonwebtoken::Algorithm::{ES256, ES384, EdDSA};
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, AlgorithmFamily, DecodingKey, Header};
use serde::Deserialize;
use serde_json::Value;
use tokio::time::timeout;
use url::Url;

use super::ProviderSettings;
use crate::identity::backchannel::{ENDPOINT_FORM, endpoint};

const MOST_KEYS: usize = 100;
const SHORTEST_MODULUS: usize = 2048 / 8;
const WHOLE_FETCH: Duration = Duration::from_secs(10);

pub(in crate::identity) struct Published {
    /// Null if the keys' address is configured.
    pub(in crate::identity) discovery: Value,
    keys: Vec<Key>,
}

struct Key {
    id: Option<String>,
    /// Only these may be used with it, whatever a token says.
    algorithms: Vec<Algorithm>,
    public: DecodingKey,
}

impl Published {
    pub(super) async fn fetch(settings: &ProviderSettings) -> Result<Self, String> {
        let late = |_| Err(format!("they did not arrive within {WHOLE_FETCH:?}"));
        timeout(WHOLE_FETCH, Self::fetch_unbounded(settings)).await.unwrap_or_else(late)
    }

    async fn fetch_unbounded(settings: &ProviderSettings) -> Result<Self, String> {
        let mut published = Self { discovery: Value::Null, keys: Vec::new() };
        let url = match &settings.jwks_url {
            Some(url) => url.clone(),
            None => {
                published.discovery = discover(settings).await?;
                published.endpoint("jwks_uri")?
            }
        };
        let set = settings.backchannel.get(&url, None).await?;
        let keys = set["keys"].as_array().ok_or_else(|| format!("{url} is not a set of keys"))?;
        published.keys = keys.iter().filter_map(Key::read).take(MOST_KEYS).collect();
        if published.keys.is_empty() {
            tracing::warn!("{url} has no RSA (2048 bits or more), P-256, P-384 or Ed25519 key");
        }
        Ok(published)
    }

    /// An address from the discovery document.
    pub(in crate::identity) fn endpoint(&self, name: &str) -> Result<Url, String> {
        let url = self.discovery[name].as_str().and_then(endpoint);
        url.ok_or_else(|| format!("its discovery document's {name} is not {ENDPOINT_FORM}"))
    }

    /// The keys that may have signed a token with this header.
    pub(super) fn keys_for(&self, header: &Header) -> impl Iterator<Item = &DecodingKey> {
        let is_named =
            |key: &&Key| header.kid.is_none() || key.id.is_none() || key.id == header.kid;
        let named = self.keys.iter().filter(is_named);
        // A forged token that names no key costs a few checks, and not one for each key.
        named.filter(|key| key.algorithms.contains(&header.alg)).map(|key| &key.public).take(4)
    }
}

/// OpenID Connect's place first, then RFC 8414's.
async fn discover(settings: &ProviderSettings) -> Result<Value, String> {
    let mut url = endpoint(&settings.issuer).ok_or("the issuer is not an address")?;
    let path = url.path().trim_end_matches('/').to_owned();
    url.set_path(&format!("{path}/.well-known/openid-configuration"));
    let mut found = settings.backchannel.get(&url, None).await;
    if let Err(first) = found {
        url.set_path(&format!("/.well-known/oauth-authorization-server{path}"));
        found = settings.backchannel.get(&url, None).await.map_err(|_| first);
    }
    match found? {
        document if document["issuer"] == settings.issuer => Ok(document),
        document => Err(format!(
            "{url} is about the issuer {:.200}; the configured one must be exactly the same",
            document["issuer"].to_string()
        )),
    }
}

impl Key {
    /// Nothing for a key that is symmetric, weak, of an unknown kind or not for signatures.
    fn read(jwk: &Value) -> Option<Self> {
        let size = |name| Some(URL_SAFE_NO_PAD.decode(jwk.get(name)?.as_str()?).ok()?.len());
        let mut algorithms = match (jwk["kty"].as_str()?, jwk["crv"].as_str()) {
            ("RSA", _) if size("n")? >= SHORTEST_MODULUS => {
                AlgorithmFamily::Rsa.algorithms().into()
            }
            ("EC", Some("P-256")) => vec![ES256],
            ("EC", Some("P-384")) => vec![ES384],
            // The library would panic on a shorter one.
            ("OKP", Some("Ed25519")) if size("x")? == 32 => vec![EdDSA],
            _ => return None,
        };
        if let Some(stated) = jwk.get("alg") {
            let stated = Algorithm::deserialize(stated).ok()?;
            algorithms.retain(|algorithm| *algorithm == stated);
        }
        let verifies = jwk["key_ops"].as_array().is_none_or(|all| all.contains(&"verify".into()));
        if !verifies || jwk.get("use").is_some_and(|purpose| purpose != "sig") {
            return None;
        }
        let public = DecodingKey::from_jwk(&Jwk::deserialize(jwk).ok()?).ok()?;
        Some(Self { id: jwk["kid"].as_str().map(str::to_owned), algorithms, public })
    }
}
