//! An outgoing secret that is an access token, got with OAuth's client credentials grant.

use std::sync::Arc;
use std::time::Duration;

use lictor_core::Secrets;
use lictor_layers::Secret;
use oauth2::basic::BasicClient;
use oauth2::{AuthType, ClientId, ClientSecret, Scope, TokenResponse, TokenUrl};
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::backchannel::{Backchannel, why_no_token};

pub(crate) struct ClientCredentials {
    pub(crate) token_url: Url,
    pub(crate) client_id: String,
    pub(crate) client_secret: Secret,
    pub(crate) auth: AuthType,
    pub(crate) scopes: Vec<String>,
    /// Further parameters of the request, such as `audience`.
    pub(crate) parameters: Vec<(&'static str, String)>,
    pub(crate) backchannel: Backchannel,
}

impl ClientCredentials {
    /// `key` is its place in the configuration, which tells it from others of the same client.
    pub(crate) fn into_secret(self, key: &str) -> Secret {
        let grant = Arc::new(self);
        Secret::issued(format!("the OAuth token for {key}"), move |secrets| {
            Box::pin(Arc::clone(&grant).request(secrets))
        })
    }

    async fn request(
        self: Arc<Self>,
        secrets: Secrets,
    ) -> Result<(SecretString, Option<Duration>), String> {
        let secret = self.client_secret.reveal(&secrets).await;
        let secret = secret.map_err(|error| format!("needs a client secret, and {error}"))?;
        let client = BasicClient::new(ClientId::new(self.client_id.clone()))
            .set_client_secret(ClientSecret::new(secret.expose_secret().into()))
            .set_auth_type(self.auth.clone())
            .set_token_uri(TokenUrl::from_url(self.token_url.clone()));
        let mut request = client.exchange_client_credentials();
        for scope in &self.scopes {
            request = request.add_scope(Scope::new(scope.clone()));
        }
        for (name, value) in &self.parameters {
            request = request.add_extra_param(*name, value.clone());
        }
        let issued = request.request_async(&self.backchannel).await.map_err(|error| {
            format!("was not issued by {}: {}", self.token_url, why_no_token(&error))
        })?;
        Ok((issued.access_token().secret().as_str().into(), issued.expires_in()))
    }
}
