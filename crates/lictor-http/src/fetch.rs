//! The `http_request` tool: one request, its redirects and its whole answer, as one call.

mod request;
mod response;
mod text;

use lictor_core::{BoxError, Error, ErrorKind, Failure, Refusal, Secrets};
use lictor_layers::{Context, Description, Guardable, Guarded, Kernel, Network, Opened, Outcome};
use lictor_policy::Ceiling;
use serde::Deserialize;
use serde_json::Value;
use tower::service_fn;

pub use self::request::FetchRequest;
use self::request::Prepared;
pub use self::response::FetchResponse;
use crate::body::{Patience, SMALL, gather};
use crate::broken::{self, Broken};
use crate::guard::{decode, is_read};
use crate::redirect::{self, Hop};
use crate::{Client, GuardedHttp, Http};

/// The capability behind the `http_request` tool. [`Client::guard_fetch`] makes one.
///
/// The first hop is the call's own, and goes through [`Http`]'s steps. Later hops are child calls.
#[derive(Debug)]
pub struct Fetch(Http);

impl Client {
    /// Guards the client as the host's `http_request` tool.
    #[doc(hidden)]
    pub fn guard_fetch(self, kernel: &Kernel) -> Guarded<Fetch> {
        let hops = self.guard(kernel);
        let stack = kernel.guard(Fetch(hops.http.clone()));
        stack.parent_service(service_fn(move |opened| fetch(hops.clone(), opened)))
    }
}

impl Guardable for Fetch {
    type Request = FetchRequest;
    type Response = FetchResponse;

    const NAME: &'static str = "fetch";

    async fn describe(
        &self,
        fetch: &mut FetchRequest,
        _: Context<'_>,
    ) -> Result<Description, Refusal> {
        let mut request = fetch.to_http()?;
        let hop = Hop::of(&mut request);
        let mut description = self.0.describe_with(&mut request, |_| false).await?;
        for (name, value) in fetch.confidential_headers() {
            let pointer = format!("/headers/{}", name.replace('~', "~0"));
            description = description.conceals(pointer, self.0.stand_in(value));
        }
        fetch.prepared = Some(Box::new(Prepared { request, hop }));
        // A redirect may lead anywhere that the rules allow outright.
        Ok(description.children_within(Ceiling::unlimited()).deadline(self.0.deadline()))
    }

    async fn locate(&self, fetch: &mut FetchRequest) -> Result<Network, Refusal> {
        let prepared = fetch.prepared.as_mut().ok_or_else(|| Refusal::invalid(UNDESCRIBED))?;
        self.0.locate(&mut prepared.request).await
    }

    async fn add_credentials(&self, fetch: &mut FetchRequest) -> Result<(), Failure> {
        self.0.add_credentials(&mut fetch.prepared.as_mut().ok_or_else(undescribed)?.request).await
    }

    /// Each hop has been scrubbed. This pass catches a secret that was learnt since.
    fn scrub(
        &self,
        mut response: FetchResponse,
        secrets: &Secrets,
    ) -> Result<FetchResponse, BoxError> {
        let scrubber = secrets.scrubber();
        for text in response.headers.values_mut().chain([&mut response.url, &mut response.body]) {
            scrubber.string(text);
        }
        Ok(response)
    }

    fn store(&self, response: &FetchResponse) -> Outcome {
        Outcome::of(response)
    }

    fn restore(&self, result: Value) -> Option<FetchResponse> {
        FetchResponse::deserialize(result).ok()
    }
}

async fn fetch(hops: GuardedHttp, opened: Opened<Fetch>) -> Result<FetchResponse, BoxError> {
    let (fetch, parent) = opened.into_parts();
    let Prepared { request, hop } = *fetch.prepared.ok_or_else(undescribed)?;
    let (http, is_read) = (&hops.http, is_read(request.method()));
    let first = http.scrub(http.clone().transmit(request).await?, http.secrets())?;

    let rest = async {
        let (hops, mut info) =
            (hops.guarded.bind_child(&parent), hop.info(parent.call_id(), false));
        let mut response = redirect::follow(http, &hops, hop, first, &mut info).await?;
        // With no secret to look for, it is still encoded. What must stay so is shown as binary.
        decode(&mut response);
        let (head, body) = response.into_parts();
        let body = gather(body, SMALL, Patience::Total(http.deadline())).await;
        FetchResponse::new(&head, body, info, &http.secrets().scrubber())
    };
    rest.await.map_err(|error| after_first_hop(error, is_read))
}

/// The server has answered once, so only a read can still be said to have failed.
fn after_first_hop(error: BoxError, is_read: bool) -> BoxError {
    match error.downcast_ref::<Error>().map(Error::kind) {
        Some(ErrorKind::Failed(failure)) if is_read => failure.clone().into(),
        Some(_) if !is_read => {
            Broken::boxed("interrupted", format!("The server redirected it, and then {error}"))
        }
        _ => broken::for_stack(error, is_read),
    }
}

const UNDESCRIBED: &str = "The request was never judged, so it was not sent.";

fn undescribed() -> Failure {
    Failure::new("invalid_arguments", UNDESCRIBED)
}
