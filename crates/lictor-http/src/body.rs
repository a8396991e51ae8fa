//! The one body type of requests and responses.

mod gather;
mod tally;

use std::any::Any;
use std::fmt;
use std::pin::Pin;
use std::sync::{Mutex, PoisonError};
use std::task::{Context, Poll, ready};

use bytes::{Buf, Bytes};
use futures_util::stream::BoxStream;
use futures_util::{Stream, StreamExt, stream};
use http_body::{Body as _, Frame, SizeHint};
use http_body_util::BodyExt;
use lictor_core::BoxError;

pub(crate) use self::gather::{Gathered, Patience, Rest, gather};
pub(crate) use self::tally::Tally;

/// The size up to which a body is simply held in memory, either way.
pub(crate) const SMALL: usize = 1 << 20;

/// The body of a request or a response: bytes in memory, or a stream.
pub struct Body(Kind);

enum Kind {
    Whole(Bytes),
    Stream {
        /// Never locked: it is there to make a body `Sync`, which many libraries ask of one.
        frames: Mutex<BoxStream<'static, Result<Frame<Bytes>, BoxError>>>,
        /// How many bytes are still to come, if the stream declared its length.
        left: Option<u64>,
    },
}

impl Body {
    /// No body.
    pub fn empty() -> Self {
        Bytes::new().into()
    }

    /// Wraps any other body.
    pub fn new<B>(body: B) -> Self
    where
        B: http_body::Body<Error: Into<BoxError>> + Send + 'static,
    {
        let mut body = Some(body);
        if let Some(own) = (&mut body as &mut dyn Any).downcast_mut::<Option<Self>>() {
            return own.take().unwrap_or_default();
        }
        let Some(body) = body.filter(|body| !body.is_end_stream()) else { return Self::empty() };
        let as_bytes = |mut data: B::Data| data.copy_to_bytes(data.remaining());
        let size = body.size_hint().exact();
        let frames = body.map_frame(move |frame| frame.map_data(as_bytes)).map_err(Into::into);
        Self::from_frames(http_body_util::BodyStream::new(frames), size)
    }

    /// A body of unknown length, made of a stream's chunks.
    pub fn from_stream<S, Chunk, E>(chunks: S) -> Self
    where
        S: Stream<Item = Result<Chunk, E>> + Send + 'static,
        Chunk: Into<Bytes>,
        E: Into<BoxError>,
    {
        let frames = chunks.map(|chunk| Ok(Frame::data(chunk.map_err(Into::into)?.into())));
        Self::from_frames(frames, None)
    }

    /// The bytes, if they are all in memory. A stream gives `None`.
    pub fn as_bytes(&self) -> Option<&Bytes> {
        match &self.0 {
            Kind::Whole(bytes) => Some(bytes),
            Kind::Stream { .. } => None,
        }
    }

    /// A body whose frames `source` makes one by one, as they are asked for.
    pub(crate) fn from_source(source: impl Source, size: Option<u64>) -> Self {
        let frames = stream::try_unfold(source, |mut source| async {
            Ok(source.next_frame().await?.map(|frame| (frame, source)))
        });
        Self::from_frames(frames, size)
    }

    /// How many bytes are left, if that is known.
    pub(crate) fn size(&self) -> Option<u64> {
        self.size_hint().exact()
    }

    pub(crate) async fn next_frame(&mut self) -> NextFrame {
        self.frame().await.transpose()
    }

    fn from_frames<S>(frames: S, left: Option<u64>) -> Self
    where
        S: Stream<Item = Result<Frame<Bytes>, BoxError>> + Send + 'static,
    {
        Self(Kind::Stream { frames: Mutex::new(frames.fuse().boxed()), left })
    }
}

/// A frame, the end, or the reason why there will be neither.
pub(crate) type NextFrame = Result<Option<Frame<Bytes>>, BoxError>;

/// A body written as an async function. It is dropped as soon as it has ended or failed.
pub(crate) trait Source: Send + 'static {
    fn next_frame(&mut self) -> impl Future<Output = NextFrame> + Send;
}

impl http_body::Body for Body {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        match &mut self.get_mut().0 {
            Kind::Whole(bytes) if bytes.is_empty() => Poll::Ready(None),
            Kind::Whole(bytes) => Poll::Ready(Some(Ok(Frame::data(std::mem::take(bytes))))),
            Kind::Stream { frames, left } => {
                let frames = frames.get_mut().unwrap_or_else(PoisonError::into_inner);
                let next = ready!(frames.poll_next_unpin(cx)).transpose();
                Poll::Ready(hold_to_length(next, left).transpose())
            }
        }
    }

    fn is_end_stream(&self) -> bool {
        self.as_bytes().is_some_and(Bytes::is_empty)
    }

    fn size_hint(&self) -> SizeHint {
        match &self.0 {
            Kind::Whole(bytes) => SizeHint::with_exact(bytes.len() as u64),
            Kind::Stream { left, .. } => left.map_or_else(SizeHint::new, SizeHint::with_exact),
        }
    }
}

/// Makes an error of a stream that is longer or shorter than it declared.
fn hold_to_length(next: NextFrame, left: &mut Option<u64>) -> NextFrame {
    let Some(before) = left.take() else { return next };
    let next = next?;
    *left = match next.as_ref().and_then(Frame::data_ref) {
        Some(data) => before.checked_sub(data.len() as u64),
        None => (before == 0).then_some(0),
    };
    left.map(|_| next).ok_or_else(|| "the body is not of the length that it declared".into())
}

impl Default for Body {
    fn default() -> Self {
        Self::empty()
    }
}

impl fmt::Debug for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Body").field("size", &self.size()).finish_non_exhaustive()
    }
}

impl From<()> for Body {
    fn from((): ()) -> Self {
        Self::empty()
    }
}

macro_rules! from_bytes {
    ($($source:ty),*) => {$(
        impl From<$source> for Body {
            fn from(bytes: $source) -> Self {
                Self(Kind::Whole(bytes.into()))
            }
        }
    )*};
}

from_bytes!(Bytes, Vec<u8>, String, &'static str, &'static [u8]);
