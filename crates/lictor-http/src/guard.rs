//! HTTP as a capability: what the stack asks of it, step by step.

mod decode;
mod describe;
mod json;
mod scrub;
mod settle;
mod stored;
mod upload;

use std::fmt;
use std::time::Duration;

use http::header::{IF_RANGE, RANGE};
use http::{Request, Response, StatusCode};
use lictor_core::{BoxError, Error, Failure, Refusal, Secrets};
use lictor_layers::{Context, Description, Guardable, Kernel, Network, Outcome, Settlement};
use serde_json::Value;

pub(crate) use self::decode::{decode, is_no_coding};
pub(crate) use self::describe::is_read;
pub(crate) use self::upload::HeldBody;
use crate::client::Route;
use crate::{Body, Client, broken};

/// The HTTP capability, as a [`Stack`](lictor_layers::Stack) and its vetoes name it.
///
/// [`Client::guard`] makes one.
#[derive(Clone)]
pub struct Http {
    client: Client,
    kernel: Kernel,
}

impl Http {
    pub(crate) fn new(client: Client, kernel: &Kernel) -> Self {
        Self { client, kernel: kernel.clone() }
    }

    pub(crate) fn client(&self) -> &Client {
        &self.client
    }

    pub(crate) fn secrets(&self) -> &Secrets {
        self.kernel.secrets()
    }

    /// Long enough that silence, whose error says more, ends a stuck call first.
    pub(crate) fn deadline(&self) -> Duration {
        4 * self.client.timeout() + Duration::from_mins(1)
    }

    /// The raw service: sends a request that has been located, to the addresses pinned in it.
    pub(crate) async fn transmit(
        self,
        mut request: Request<Body>,
    ) -> Result<Response<Body>, BoxError> {
        let route = request.extensions_mut().remove::<Route>().ok_or_else(unlocated)?;
        let is_read = is_read(request.method());
        if !self.secrets().scrubber().is_empty() {
            decode::ask_only_for_decodable(request.headers_mut());
        }
        let uploaded = upload::watch_if_large(request.body_mut(), self.secrets());
        let response = self.client.send(&route, request).await;
        let mut response = response.map_err(|error| broken::for_stack(error, is_read))?;
        if response.status() == StatusCode::UNAUTHORIZED {
            let rejected = self.client.credentials_for(route.url.resource());
            rejected.into_iter().for_each(crate::Credential::forget);
        }
        let declared_size = response.body().size();
        response.extensions_mut().insert(settle::Sent { is_read, uploaded, declared_size });
        Ok(response)
    }
}

impl Guardable for Http {
    type Request = Request<Body>;
    type Response = Response<Body>;

    const NAME: &'static str = "http";

    async fn describe(
        &self,
        request: &mut Request<Body>,
        context: Context<'_>,
    ) -> Result<Description, Refusal> {
        // A key must tell this body from every other, and so needs all of it.
        let may_stream = |needed: &_| !context.is_keyed() && context.allows_unconditionally(needed);
        self.describe_with(request, may_stream).await
    }

    async fn locate(&self, request: &mut Request<Body>) -> Result<Network, Refusal> {
        let route = self.client.locate(&request.uri().to_string()).await?;
        let network = if route.is_private() { Network::Private } else { Network::Public };
        request.extensions_mut().insert(route);
        Ok(network)
    }

    async fn add_credentials(&self, request: &mut Request<Body>) -> Result<(), Failure> {
        let route = request.extensions().get::<Route>().ok_or_else(unlocated)?;
        for credential in self.client.credentials_for(route.url.resource()) {
            let value = credential.reveal(self.secrets()).await?;
            let headers = request.headers_mut();
            headers.insert(credential.header(), value);
            // Ranges would fetch a reply in pieces too small for the secret to be found in them.
            // A server is free to ignore a range, so every client copes with getting the whole.
            if headers.remove(RANGE).is_some() {
                headers.remove(IF_RANGE);
            }
        }
        Ok(())
    }

    fn scrub(
        &self,
        response: Response<Body>,
        secrets: &Secrets,
    ) -> Result<Response<Body>, BoxError> {
        let is_read = response.extensions().get().is_some_and(|sent: &settle::Sent| sent.is_read);
        scrub::response(response, secrets).map_err(|error| broken::for_stack(error, is_read))
    }

    async fn settle(
        &self,
        response: Response<Body>,
        settlement: Settlement,
    ) -> Result<Response<Body>, Error> {
        settle::settle(response, settlement).await
    }

    fn store(&self, response: &Response<Body>) -> Outcome {
        let mut record = stored::Record::new(response.status(), Some(response.headers()), None);
        let Some(whole) = response.body().as_bytes() else { return record.summary() };
        record.add(whole);
        record.outcome(None)
    }

    fn restore(&self, result: Value) -> Option<Response<Body>> {
        stored::restore(result)
    }
}

impl fmt::Debug for Http {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Http")
    }
}

fn unlocated() -> Failure {
    Failure::new("lookup_failed", "The request's address was never checked, so it was not sent.")
}
