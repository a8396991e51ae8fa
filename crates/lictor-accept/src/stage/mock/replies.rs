//! The ways in which a stand-in can answer.

use std::convert::Infallible;
use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use futures_util::stream::{self, Iter};
use http_body_util::StreamBody;
use hyper::body::Frame;
use lictor::BoxError;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::Received;

type Chunks = std::vec::IntoIter<Result<Frame<Bytes>, Infallible>>;
pub(super) type Response = http::Response<StreamBody<Iter<Chunks>>>;

#[derive(Clone)]
pub(crate) enum Reply {
    Text(u16, String),
    Redirect(String),
    /// Sends the credential back in this form.
    Echo(String),
    /// Breaks the connection once the request has arrived.
    HangUp,
}

impl Reply {
    pub(super) fn to(self, request: &Received) -> Result<Response, BoxError> {
        let head = http::Response::builder();
        let (head, chunks) = match self {
            Self::Text(status, text) => (head.status(status), vec![text.into()]),
            Self::Redirect(url) => (head.status(302).header("location", url), Vec::new()),
            Self::Echo(form) => echo(head, &form, request)?,
            Self::HangUp => return Err("told to hang up".into()),
        };
        let frames = Vec::from_iter(chunks.into_iter().map(|chunk| Ok(Frame::data(chunk))));
        Ok(head.body(StreamBody::new(stream::iter(frames)))?)
    }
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
