//! The ways in which a stand-in can answer.

use std::io::Write;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use http_body_util::StreamBody;
use hyper::body::Frame;
use lictor::BoxError;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::Received;
use crate::stage::depot::Depot;

pub(crate) type Chunks = BoxStream<'static, Result<Bytes, BoxError>>;
pub(super) type Response =
    http::Response<StreamBody<BoxStream<'static, Result<Frame<Bytes>, BoxError>>>>;

#[derive(Clone)]
pub(crate) enum Reply {
    Text(u16, String),
    Redirect(String),
    /// Asks for this many seconds of quiet.
    Busy(u32),
    /// Sends the credential back in this form.
    Echo(String),
    /// Breaks the connection once the request has arrived.
    HangUp,
    /// Breaks the connection partway through the body.
    BreakOff,
    Depot(Arc<Depot>),
    Provider(Arc<crate::stage::provider::Provider>),
}

impl Reply {
    pub(super) fn to(self, request: &Received) -> Result<Response, BoxError> {
        let head = http::Response::builder();
        let (head, chunks) = match self {
            Self::Text(status, text) => (head.status(status), vec![text.into()]),
            Self::Redirect(url) => (head.status(302).header("location", url), Vec::new()),
            Self::Busy(wait) => (head.status(429).header("retry-after", wait), Vec::new()),
            Self::Echo(form) => echo(head, &form, request)?,
            Self::HangUp => return Err("told to hang up".into()),
            Self::BreakOff => {
                // The pause has the head and the first half sent before the break.
                let end = stream::once(tokio::task::yield_now())
                    .map(|()| Err("told to break off".into()));
                return streamed(
                    head,
                    stream::iter([Ok("the first half".into())]).chain(end).boxed(),
                );
            }
            Self::Provider(provider) => {
                let (head, chunks) = provider.answer(request);
                return streamed(head, chunks);
            }
            Self::Depot(depot) => {
                let (status, events) = depot.answer(request);
                return streamed(
                    head.status(status).header("content-type", "text/event-stream"),
                    events,
                );
            }
        };
        streamed(head, stream::iter(chunks).map(Ok).boxed())
    }
}

fn streamed(head: http::response::Builder, chunks: Chunks) -> Result<Response, BoxError> {
    Ok(head.body(StreamBody::new(chunks.map_ok(Frame::data).boxed()))?)
}

fn echo(
    head: http::response::Builder,
    form: &str,
    request: &Received,
) -> Result<(http::response::Builder, Vec<Bytes>), BoxError> {
    let credential = request.headers.get("authorization").ok_or("no credential")?.to_str()?;
    let said = |text: &str| Bytes::from(format!("you sent {text}"));
    Ok(match form {
        "as it is" => (head, vec![said(credential)]),
        "in a header" => (head.header("x-seen", credential), vec![said("a header")]),
        "in base64" => (head, vec![said(&STANDARD.encode(credential))]),
        "in base64 cut into lines" => {
            // The padding puts the secret across the end of the first line.
            let encoded = STANDARD.encode(format!("{credential:>68}"));
            let (first, second) = encoded.split_at(76);
            (head, vec![said(&format!("{first}\r\n{second}"))])
        }
        "percent-encoded" => {
            (head, vec![said(&utf8_percent_encode(credential, NON_ALPHANUMERIC).to_string())])
        }
        "in small pieces" => {
            (head, said(credential).chunks(5).map(Bytes::copy_from_slice).collect())
        }
        "compressed" => {
            let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
            gzip.write_all(&said(credential))?;
            (head.header("content-encoding", "gzip"), vec![gzip.finish()?.into()])
        }
        _ => return Err(format!("{form:?} is no way to echo").into()),
    })
}
