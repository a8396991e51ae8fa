//! An OpenID Connect provider on loopback, which signs with ES256 and checks what a real one would.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Form, Json, Router};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD as BASE64};
use ring::digest::{SHA256, digest};
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING as ES256, EcdsaKeyPair, KeyPair};
use serde_json::{Value, json};
use url::Url;

type Fields = HashMap<String, String>;

pub(super) struct Provider {
    pub(super) url: String,
    key: EcdsaKeyPair,
    /// By code: the authorization request, and the ID token that it earned.
    grants: Mutex<HashMap<String, (Fields, String)>>,
    pub(super) userinfo: Mutex<Value>,
}

pub(super) fn new_key() -> EcdsaKeyPair {
    let pkcs8 = EcdsaKeyPair::generate_pkcs8(&ES256, &SystemRandom::new()).unwrap();
    EcdsaKeyPair::from_pkcs8(&ES256, pkcs8.as_ref(), &SystemRandom::new()).unwrap()
}

impl Provider {
    pub(super) async fn start() -> Arc<Self> {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (url, key) = (format!("http://{}", listener.local_addr().unwrap()), new_key());
        let discovery = Json(json!({
            "issuer": url,
            "authorization_endpoint": format!("{url}/authorize"),
            "token_endpoint": format!("{url}/token"),
            "userinfo_endpoint": format!("{url}/userinfo"),
            "jwks_uri": format!("{url}/keys"),
            "authorization_response_iss_parameter_supported": true,
        }));
        let (x, y) = key.public_key().as_ref()[1..].split_at(32);
        let keys = Json(json!({"keys": [
            {"kty": "unheard-of"},
            {"kty": "OKP", "crv": "Ed25519", "x": "AAAA"},
            {"kty": "EC", "crv": "P-256", "x": BASE64.encode(x), "y": BASE64.encode(y)},
        ]}));
        let userinfo = Mutex::new(json!({"sub": "u1"}));
        let provider = Arc::new(Self { url, key, grants: Mutex::default(), userinfo });
        let routes = Router::new()
            .route("/.well-known/openid-configuration", get(discovery))
            .route("/keys", get(keys))
            .route("/token", post(token))
            .route("/userinfo", get(describe));
        tokio::spawn(axum::serve(listener, routes.with_state(provider.clone())).into_future());
        provider
    }

    /// Signs a visitor in, and gives the query that their browser takes back. `claims` are laid
    /// over the usual ones, and a null removes one.
    pub(super) fn authorize(
        &self,
        url: &Url,
        claims: &Value,
        key: Option<&EcdsaKeyPair>,
    ) -> String {
        let request: HashMap<_, _> = url.query_pairs().into_owned().collect();
        assert!(url.as_str().starts_with(&format!("{}/authorize?response_type=code", self.url)));
        assert_eq!(request["scope"], "openid email profile");
        let now = jiff::Timestamp::now().as_second();
        let mut all = json!({
            "iss": self.url, "aud": request["client_id"], "sub": "u1", "nonce": request["nonce"],
            "iat": now, "exp": now + 600, "email": "Dana@example.com", "email_verified": true,
        });
        let fields = all.as_object_mut().unwrap();
        fields.extend(claims.as_object().unwrap().clone());
        fields.retain(|_, value| !value.is_null());
        let message =
            [r#"{"alg":"ES256"}"#, &all.to_string()].map(|it| BASE64.encode(it)).join(".");
        let signature = key.unwrap_or(&self.key).sign(&SystemRandom::new(), message.as_bytes());
        let id_token = format!("{message}.{}", BASE64.encode(signature.unwrap()));
        let code = hex::encode(lictor_core::random::<8>());
        let query = format!("code={code}&state={}&iss={}", request["state"], self.url);
        self.grants.lock().unwrap().insert(code, (request, id_token));
        query
    }
}

async fn token(
    State(provider): State<Arc<Provider>>,
    headers: HeaderMap,
    Form(form): Form<Fields>,
) -> (StatusCode, Json<Value>) {
    assert_eq!(headers["authorization"], format!("Basic {}", STANDARD.encode("lictor:sesame")));
    let challenge = BASE64.encode(digest(&SHA256, form["code_verifier"].as_bytes()));
    let grant = provider.grants.lock().unwrap().remove(&form["code"]).filter(|(request, _)| {
        request["code_challenge"] == challenge && request["redirect_uri"] == form["redirect_uri"]
    });
    let Some((_, id_token)) = grant else {
        return (StatusCode::BAD_REQUEST, Json(json!({"error": "invalid_grant"})));
    };
    let tokens = json!({
        "access_token": "access", "token_type": "Bearer", "expires_in": "60", "id_token": id_token,
    });
    (StatusCode::OK, Json(tokens))
}

async fn describe(State(provider): State<Arc<Provider>>, headers: HeaderMap) -> Json<Value> {
    assert_eq!(headers["authorization"], "Bearer access");
    Json(provider.userinfo.lock().unwrap().clone())
}
