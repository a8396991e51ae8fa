//! Undoes a response's compression, a bounded piece at a time.

use bytes::{Buf, Bytes};
use compression_codecs::core::util::{PartialBuffer, WriteBuffer};
use compression_codecs::zstd::params::DParameter;
use compression_codecs::{
    BrotliDecoder, DecodeV2, DeflateDecoder, GzipDecoder, ZlibDecoder, ZstdDecoder,
};
use http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, RANGE, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderValue, Response, StatusCode};
use http_body::{Body as _, Frame};
use lictor_core::BoxError;

use crate::body::{NextFrame, Source};
use crate::broken::Broken;
use crate::{Body, headers};

const PIECE: usize = 32 << 10;
const MOST_CODINGS: usize = 2;
/// 8 MiB, the most that RFC 9659 lets a server ask for.
const ZSTD_WINDOW_LOG: u32 = 23;
/// What is true only of the encoded bytes.
const STALE_HEADERS: &[&str] = &[
    "content-digest",
    "content-encoding",
    "content-length",
    "content-md5",
    "digest",
    "repr-digest",
];

#[derive(Clone, Copy)]
enum Coding {
    Gzip,
    Deflate,
    Brotli,
    Zstd,
}

impl Coding {
    fn named(name: &str) -> Option<Self> {
        match name {
            "gzip" | "x-gzip" => Some(Self::Gzip),
            "deflate" => Some(Self::Deflate),
            "br" => Some(Self::Brotli),
            "zstd" => Some(Self::Zstd),
            _ => None,
        }
    }

    fn decoder(self, first_byte: u8) -> Box<dyn DecodeV2 + Send> {
        match self {
            Self::Gzip => Box::new(GzipDecoder::new()),
            // It should have a zlib header, but some servers leave that off.
            Self::Deflate if first_byte & 0x8f == 0x08 => Box::new(ZlibDecoder::new()),
            Self::Deflate => Box::new(DeflateDecoder::new()),
            Self::Brotli => Box::new(BrotliDecoder::new()),
            Self::Zstd => Box::new(ZstdDecoder::new_with_params(&[DParameter::window_log_max(
                ZSTD_WINDOW_LOG,
            )])),
        }
    }
}

/// Keeps a request from inviting an answer that [`decode`] could do nothing with.
pub(super) fn ask_only_for_decodable(request: &mut HeaderMap) {
    if !request.contains_key(ACCEPT_ENCODING) {
        return;
    }
    let mut offers = headers::list(request, &ACCEPT_ENCODING);
    let is_known =
        |offer: &String| offer.split([';', ' ']).next().and_then(Coding::named).is_some();
    // A range of a compressed stream cannot be decoded.
    offers.retain(|offer| is_known(offer) && !request.contains_key(RANGE));
    let offers = HeaderValue::try_from(offers.join(", ")).ok().filter(|offers| !offers.is_empty());
    request.insert(ACCEPT_ENCODING, offers.unwrap_or(HeaderValue::from_static("identity")));
}

/// Servers put these in `Content-Encoding` to say that there is none.
pub(crate) fn is_no_coding(name: &str) -> bool {
    ["identity", "none", "binary", "8bit", "utf-8", "utf8"].contains(&name)
}

/// Makes the body plain, and the headers true of it. If it cannot, it changes nothing and says so.
pub(crate) fn decode(response: &mut Response<Body>) -> bool {
    let mut names = headers::list(response.headers(), &CONTENT_ENCODING);
    names.extend(headers::list(response.headers(), &TRANSFER_ENCODING));
    // hyper has undone that one, if it came last.
    names.pop_if(|name| name == "chunked" && response.headers().contains_key(TRANSFER_ENCODING));
    names.retain(|name| !is_no_coding(name));
    if names.is_empty() || response.body().is_end_stream() {
        return true;
    }
    let codings: Option<Vec<_>> = names.iter().map(|name| Coding::named(name)).collect();
    let is_whole = response.status() != StatusCode::PARTIAL_CONTENT;
    let Some(codings) = codings.filter(|codings| is_whole && codings.len() <= MOST_CODINGS) else {
        return false;
    };
    for coding in codings.into_iter().rev() {
        let body = std::mem::take(response.body_mut());
        let decoded =
            Decoded { body, coding, decoder: None, input: Bytes::new(), state: State::Done };
        *response.body_mut() = Body::from_source(decoded, None);
    }
    headers::remove(response.headers_mut(), |name| STALE_HEADERS.contains(&name.as_str()));
    true
}

struct Decoded {
    body: Body,
    coding: Coding,
    /// Made once there is a first byte.
    decoder: Option<Box<dyn DecodeV2 + Send>>,
    input: Bytes,
    state: State,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    NeedsInput,
    /// The last piece came out full, so the decoder may hold more.
    HasOutput,
    /// Between compressed streams, of which a body may have several: the only place for it to end.
    Done,
}

impl Source for Decoded {
    async fn next_frame(&mut self) -> NextFrame {
        loop {
            // A few bytes can decode to gigabytes, without ever waiting for the network.
            tokio::task::consume_budget().await;
            if self.input.is_empty() && self.state != State::HasOutput {
                match self.body.next_frame().await?.map(Frame::into_data) {
                    Some(Ok(chunk)) => self.input = chunk,
                    end if self.state == State::Done => return Ok(end.and_then(Result::err)),
                    _ => return Err(damaged("it ends too early")),
                }
                continue;
            }
            let piece = self.step()?;
            if !piece.is_empty() {
                return Ok(Some(Frame::data(piece)));
            }
        }
    }
}

impl Decoded {
    fn step(&mut self) -> Result<Bytes, BoxError> {
        let decoder = match &mut self.decoder {
            Some(decoder) if self.state == State::Done => {
                decoder.reinit().map_err(damaged)?;
                decoder
            }
            Some(decoder) => decoder,
            none => none.insert(self.coding.decoder(self.input.first().copied().unwrap_or(0))),
        };
        let mut piece = vec![0; PIECE];
        let mut input = PartialBuffer::new(&self.input[..]);
        let mut output = WriteBuffer::new_initialized(&mut piece);
        let is_done = match decoder.decode(&mut input, &mut output) {
            Ok(is_done) => is_done,
            // That is how inflate says that it held no more. Real damage shows at the next step.
            Err(_) if self.input.is_empty() => false,
            Err(error) => return Err(damaged(error)),
        };
        let (read, written) = (input.written_len(), output.written_len());
        if read == 0 && written == 0 && !self.input.is_empty() {
            return Err(damaged("it has bytes after its end"));
        }
        self.input.advance(read);
        self.state = match written {
            _ if is_done => State::Done,
            PIECE => State::HasOutput,
            _ => State::NeedsInput,
        };
        piece.truncate(written);
        Ok(piece.into())
    }
}

fn damaged(why: impl std::fmt::Display) -> BoxError {
    Broken::boxed("interrupted", format!("The compressed body cannot be decoded: {why}."))
}
