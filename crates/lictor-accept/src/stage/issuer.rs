//! A stand-in identity provider: it publishes keys, signs tokens, and has a token endpoint.

use std::collections::{BTreeSet, HashMap};
use std::time::SystemTime;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::hmac;
use ring::signature::{Ed25519KeyPair, KeyPair};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::mock::{Mock, Received, Reply};

pub(crate) const AUDIENCE: &str = "lictor";
pub(crate) const KEYS: &str = "/keys";
pub(crate) const TOKEN: &str = "/token";
pub(crate) const DISCOVERY: &str = "/.well-known/openid-configuration";

/// What a scenario has set up about identity.
#[derive(Default)]
pub(crate) struct Identity {
    issuer: Option<Issuer>,
    /// The token that someone presents in place of their own.
    pub(crate) presented: HashMap<String, String>,
    /// The headers of the last answer that was kept for them.
    pub(crate) headers: http::HeaderMap,
}

impl Identity {
    /// The issuer, which starts when it is first mentioned.
    pub(crate) fn issuer(&mut self) -> &mut Issuer {
        self.issuer.get_or_insert_with(Issuer::start)
    }
}

pub(crate) struct Issuer {
    pub(crate) mock: Mock,
    pub(crate) published: BTreeSet<String>,
}

impl Issuer {
    fn start() -> Self {
        let issuer = Self { mock: Mock::listening(), published: ["first".to_owned()].into() };
        issuer.publish();
        issuer
    }

    pub(crate) fn publish(&self) {
        let jwk = |name: &String| {
            let x = URL_SAFE_NO_PAD.encode(key(name).public_key());
            json!({"kty": "OKP", "crv": "Ed25519", "use": "sig", "kid": name, "x": x})
        };
        let url = &self.mock.url;
        self.answer(DISCOVERY, 200, &json!({"issuer": url, "jwks_uri": format!("{url}{KEYS}")}));
        self.answer(KEYS, 200, &json!({"keys": Vec::from_iter(self.published.iter().map(jwk))}));
    }

    pub(crate) fn answer(&self, path: &str, status: u16, body: &Value) {
        self.mock.reply(path, Reply::Text(status, body.to_string()));
    }

    pub(crate) fn requests_for(&self, path: &str) -> Vec<Received> {
        self.mock.received().into_iter().filter(|request| request.target == path).collect()
    }

    /// A good token for `agent`, except for what `unusual` says.
    pub(crate) fn token(&self, agent: &str, unusual: &str) -> String {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
        let mut claims =
            json!({"iss": self.mock.url, "aud": AUDIENCE, "sub": agent, "exp": now + 3600});
        let (mut header, mut signer) = (json!({"alg": "EdDSA", "kid": "first"}), "first");
        let words = Vec::from_iter(unusual.split(' ').map(|word| word.trim_matches('"')));
        match words[..] {
            ["is", "in", "order"] => {}
            ["is", "signed", "with", "the", name, "key"] => {
                (header["kid"], signer) = (name.into(), name);
            }
            ["has", "a", "forged", "signature"] => signer = "forger's",
            ["uses", "the", "algorithm", name] => header["alg"] = name.into(),
            ["has", "just", "expired"] => claims["exp"] = (now - 1).into(),
            ["lasts", count, "seconds"] => {
                claims["exp"] = (now + count.parse::<u64>().unwrap()).into()
            }
            ["starts", "in", "ten", "minutes"] => claims["nbf"] = (now + 600).into(),
            ["has", "no", name] => drop(claims.as_object_mut().unwrap().remove(name).unwrap()),
            ["gives", name, "as", value] => claims[name] = value.into(),
            _ => panic!("{unusual:?} is nothing that a token does"),
        }
        let encode = |part: &Value| URL_SAFE_NO_PAD.encode(part.to_string());
        let (message, key) = (format!("{}.{}", encode(&header), encode(&claims)), key(signer));
        let signature = match header["alg"].as_str() {
            Some("none") => String::new(),
            // Keyed with the public key, which anyone can fetch.
            Some("HS256") => {
                let key = hmac::Key::new(hmac::HMAC_SHA256, key.public_key().as_ref());
                URL_SAFE_NO_PAD.encode(hmac::sign(&key, message.as_bytes()))
            }
            _ => URL_SAFE_NO_PAD.encode(key.sign(message.as_bytes())),
        };
        format!("{message}.{signature}")
    }
}

fn key(name: &str) -> Ed25519KeyPair {
    Ed25519KeyPair::from_seed_unchecked(&Sha256::digest(name)).unwrap()
}
