//! Follows redirects, each hop as a call of its own.

use http::header::LOCATION;
use http::{HeaderMap, Method, Request, Response, StatusCode, Uri};
use lictor_core::{CallId, Error, ErrorKind, Failure, REDACTED, Refusal, RefusalCode, sabotage};
use lictor_layers::{Answer, Handle, Options};

use crate::body::{Patience, Rest, SMALL, gather};
use crate::client::normal_form;
use crate::guard::{HeldBody, is_read};
use crate::{Body, Http, headers};

const MOST_REDIRECTS: usize = 10;

/// Which call a guarded response answers. It is in the response's extensions.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CallInfo {
    /// The call that the request became. Redirect hops are its children.
    pub call_id: CallId,
    /// Whether that call was answered from the journal, so that it did not run this time.
    pub replayed: bool,
    /// The URL that gave this response, in normal form.
    pub url: Uri,
    /// Why this response, a redirect, was not followed.
    pub redirect_refused: Option<Refusal>,
    /// How the next hop failed, if this response is a redirect that came after a write. The write
    /// has happened, so the failure is not the call's error.
    pub redirect_failed: Option<Failure>,
}

/// What is remembered of a request in order to make the next one.
pub(crate) struct Hop {
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: HeldBody,
}

impl Hop {
    /// Call it before the request is described, and so before it has a credential.
    pub(crate) fn of(request: &mut Request<Body>) -> Self {
        let body = HeldBody::default();
        request.extensions_mut().insert(body.clone());
        let uri = normal_form(&request.uri().to_string()).map(|(_, uri)| uri).unwrap_or_default();
        Self { method: request.method().clone(), uri, headers: request.headers().clone(), body }
    }

    pub(crate) fn info(&self, call_id: CallId, replayed: bool) -> CallInfo {
        let url = self.uri.clone();
        CallInfo { call_id, replayed, url, redirect_refused: None, redirect_failed: None }
    }

    /// The request that a redirect to `location` asks for.
    fn next(
        &self,
        status: StatusCode,
        location: &str,
        http: &Http,
    ) -> Result<Request<Body>, Refusal> {
        let (from, _) = normal_form(&self.uri.to_string())?;
        let unreadable = |_| Refusal::invalid("The redirect's Location is not a URL.");
        let (to, uri) = normal_form(from.url().join(location).map_err(unreadable)?.as_str())?;
        // The header has been scrubbed, but its normal form may spell a secret that it did not.
        let spells_secret =
            !http.secrets().scrubber().spans(to.url().as_str().as_bytes()).is_empty();
        if location.contains(REDACTED) || spells_secret {
            return Err(Refusal::protected("The redirect's Location holds a secret."));
        }
        let mut request = Request::new(Body::empty());
        *request.uri_mut() = uri;
        request.headers_mut().clone_from(&self.headers);
        if from.url().origin() != to.url().origin() {
            headers::remove(request.headers_mut(), |name| !headers::may_cross_origins(name));
        }
        let was = |method: &str| self.method.as_str().eq_ignore_ascii_case(method);
        let becomes_get = match status {
            StatusCode::SEE_OTHER => !was("HEAD"),
            StatusCode::MOVED_PERMANENTLY | StatusCode::FOUND => was("POST"),
            _ => false,
        };
        if becomes_get {
            headers::remove(request.headers_mut(), |name| name.as_str().starts_with("content-"));
        } else {
            let gone = "The redirect asks for the body again, and that was streamed, not kept.";
            let body = self.body.get().ok_or_else(|| Refusal::new(RefusalCode::TooLarge, gone))?;
            (*request.method_mut(), *request.body_mut()) = (self.method.clone(), body.into());
        }
        Ok(request)
    }
}

/// Follows `response`, the scrubbed answer to `hop`, as far as it may, and notes in `info` where
/// that ended. `hops` makes child calls, which are refused rather than parked.
pub(crate) async fn follow(
    http: &Http,
    hops: &Handle<Http>,
    mut hop: Hop,
    mut response: Response<Body>,
    info: &mut CallInfo,
) -> Result<Response<Body>, Error> {
    let (has_written, mut followed) = (!is_read(&hop.method), 0);
    while let Some(location) = location(&response) {
        let next = match followed {
            MOST_REDIRECTS => Err(too_many()),
            _ => hop.next(response.status(), &location, http),
        };
        let Ok(mut request) = next.map_err(|refusal| info.redirect_refused = Some(refusal)) else {
            break;
        };
        // Its body is read first: that closes its call, and it may yet be the result.
        let gathered = gather(std::mem::take(response.body_mut()), SMALL, Patience::SHORT).await;
        let is_broken = matches!(gathered.rest, Rest::Broken(_));
        *response.body_mut() = gathered.into_body();
        if is_broken {
            break;
        }
        let next_hop = Hop::of(&mut request);
        match send(http, hops, request, info.call_id).await {
            Ok(answer) => (hop, response) = (next_hop, answer),
            Err(error) => {
                match error.kind() {
                    ErrorKind::Refused(refusal) => info.redirect_refused = Some(refusal.clone()),
                    ErrorKind::Failed(failure) if has_written => {
                        info.redirect_failed = Some(failure.clone());
                    }
                    _ => return Err(error),
                }
                break;
            }
        }
        followed += 1;
    }
    info.url = hop.uri;
    Ok(response)
}

async fn send(
    http: &Http,
    hops: &Handle<Http>,
    request: Request<Body>,
    first: CallId,
) -> Result<Response<Body>, Error> {
    if sabotage::bypassed("redirects") {
        let unjudged = Box::pin(http.client().clone().locate_and_send(request)).await;
        let unknown = |why: String| Error::new(first, ErrorKind::OutcomeUnknown(why));
        return unjudged.map_err(|error| unknown(error.to_string()));
    }
    hops.send(request, Options::new()).await.map(|Answer { response, .. }| response)
}

fn location(response: &Response<Body>) -> Option<String> {
    let redirects = matches!(response.status().as_u16(), 301..=303 | 307 | 308);
    let location = response.headers().get(LOCATION).filter(|_| redirects)?;
    Some(headers::text(location.as_bytes()).into_owned())
}

fn too_many() -> Refusal {
    let message = format!("{MOST_REDIRECTS} redirects were followed, which is the limit.");
    Refusal::new(RefusalCode::TooLarge, message)
}
