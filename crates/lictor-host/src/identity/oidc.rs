//! Signs people in with OpenID Connect's code flow. The door keeps the [`Pending`] and the session.

mod accounts;
mod callback;

use std::time::Duration;

use jiff::Timestamp;
use lictor_core::{Person, Secrets};
use lictor_layers::Secret;
use oauth2::basic::{
    BasicClient, BasicErrorResponse, BasicRevocationErrorResponse, BasicTokenIntrospectionResponse,
    BasicTokenType,
};
use oauth2::{
    AuthType, AuthUrl, AuthorizationCode, ClientId, ClientSecret, CsrfToken, ExtraTokenFields,
    PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, RequestTokenError, Scope,
    StandardRevocableToken, StandardTokenResponse, TokenResponse, TokenUrl,
};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

pub(crate) use self::accounts::Accounts;
pub use self::callback::Pending;
use super::AuthError;
use super::backchannel::why_no_token;
use super::provider::{Provider, ProviderSettings, Published};

const TIME_TO_SIGN_IN: Duration = Duration::from_mins(10);

/// `[oidc]`.
#[derive(Clone, Debug)]
pub(crate) struct OidcSettings {
    pub(crate) provider: ProviderSettings,
    pub(crate) client_id: String,
    pub(crate) client_secret: Option<Secret>,
    /// Left out, it follows the discovery document.
    pub(crate) auth: Option<AuthType>,
    pub(crate) scopes: Vec<String>,
    pub(crate) accounts: Accounts,
}

/// Why nobody was signed in, in words for the person. It may quote their account's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SignInError {
    /// The sign-in failed a check, or the account has no place here.
    #[error("{0}")]
    Refused(String),
    /// The provider cannot be used just now.
    #[error("{0}")]
    Unavailable(String),
}

/// The host as the provider's client.
#[derive(Clone)]
pub struct RelyingParty {
    settings: OidcSettings,
    pub(super) provider: Provider,
    secrets: Secrets,
}

#[derive(Debug, Deserialize, Serialize)]
struct WithIdToken {
    id_token: String,
}

impl ExtraTokenFields for WithIdToken {}

type Tokens = StandardTokenResponse<WithIdToken, BasicTokenType>;
type Client = oauth2::Client<
    BasicErrorResponse,
    Tokens,
    BasicTokenIntrospectionResponse,
    StandardRevocableToken,
    BasicRevocationErrorResponse,
>;

impl RelyingParty {
    pub(super) fn new(settings: &OidcSettings, secrets: &Secrets) -> Self {
        let provider = Provider::new(&settings.provider);
        Self { settings: settings.clone(), provider, secrets: secrets.clone() }
    }

    /// Where to send the browser, and what to keep until it comes back to `redirect_uri`.
    pub async fn begin(&self, redirect_uri: &Url) -> Result<(Url, Pending), SignInError> {
        let published = self.provider.published(|_| true).await?;
        let endpoint = published.endpoint("authorization_endpoint").map_err(unavailable)?;
        let redirect_uri = RedirectUrl::from_url(redirect_uri.clone());
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let nonce = CsrfToken::new_random().into_secret();
        let (url, state) = BasicClient::new(ClientId::new(self.settings.client_id.clone()))
            .set_auth_uri(AuthUrl::from_url(endpoint))
            .set_redirect_uri(redirect_uri.clone())
            .authorize_url(CsrfToken::new_random)
            .add_scopes(self.settings.scopes.iter().cloned().map(Scope::new))
            .add_extra_param("nonce", &nonce)
            .set_pkce_challenge(challenge)
            .url();
        let pending = Pending {
            issuer: self.settings.provider.issuer.clone(),
            redirect_uri,
            state: state.into_secret(),
            nonce,
            verifier: verifier.into_secret(),
            expires_at: Timestamp::now() + TIME_TO_SIGN_IN,
        };
        Ok((url, pending))
    }

    /// Who has signed in, given the query string with which the browser came back.
    pub async fn finish(&self, pending: Pending, query: &str) -> Result<Person, SignInError> {
        let published = self.provider.published(|_| true).await?;
        let code = pending.code(query, &self.settings.provider.issuer, &published.discovery)?;
        let tokens = self.redeem(code, &pending, &published).await?;
        let mut claims = self.provider.verify(&tokens.extra_fields().id_token).await?.claims;
        pending.check_id_token(&claims, &self.settings.client_id)?;
        let accounts = &self.settings.accounts;
        if !accounts.has_all_in(&claims) && published.discovery["userinfo_endpoint"].is_string() {
            let url = published.endpoint("userinfo_endpoint").map_err(unavailable)?;
            let bearer = Some(tokens.access_token().secret().as_str());
            let more = self.settings.provider.backchannel.get(&url, bearer).await;
            accounts::add_userinfo(&mut claims, more.map_err(unavailable)?)?;
        }
        accounts.person(&claims)
    }

    async fn redeem(
        &self,
        code: String,
        pending: &Pending,
        published: &Published,
    ) -> Result<Tokens, SignInError> {
        let endpoint = published.endpoint("token_endpoint").map_err(unavailable)?;
        let auth = self.settings.auth.clone().unwrap_or_else(|| offered_auth(&published.discovery));
        let mut client = Client::new(ClientId::new(self.settings.client_id.clone()))
            .set_token_uri(TokenUrl::from_url(endpoint))
            .set_redirect_uri(pending.redirect_uri.clone())
            .set_auth_type(auth);
        if let Some(secret) = &self.settings.client_secret {
            let secret = secret.reveal(&self.secrets).await.map_err(unavailable)?;
            client = client.set_client_secret(ClientSecret::new(secret.expose_secret().into()));
        }
        let request = client
            .exchange_code(AuthorizationCode::new(code))
            .set_pkce_verifier(PkceCodeVerifier::new(pending.verifier.clone()));
        request.request_async(&self.settings.provider.backchannel).await.map_err(|error| {
            let why = why_no_token(&error);
            match error {
                RequestTokenError::ServerResponse(_) => SignInError::Refused(format!(
                    "The identity provider gave no token: {why}. Sign in again."
                )),
                _ => unavailable(why),
            }
        })
    }
}

fn offered_auth(discovery: &Value) -> AuthType {
    match discovery["token_endpoint_auth_methods_supported"].as_array() {
        Some(all) if !all.contains(&"client_secret_basic".into()) => AuthType::RequestBody,
        _ => AuthType::BasicAuth,
    }
}

/// The cause may name the host's own files, so it goes to the log and not to a stranger.
fn unavailable(why: impl std::fmt::Display) -> SignInError {
    tracing::warn!("cannot sign in with the identity provider: {why}");
    let message = "The identity provider cannot be used just now; the host's log says why.";
    SignInError::Unavailable(message.into())
}

impl From<AuthError> for SignInError {
    fn from(error: AuthError) -> Self {
        match error {
            AuthError::Unavailable(why) => Self::Unavailable(why),
            AuthError::Invalid(why) => Self::Refused(format!("The ID token was refused. {why}")),
            _ => {
                Self::Refused("The ID token is not signed with one of the provider's keys.".into())
            }
        }
    }
}
