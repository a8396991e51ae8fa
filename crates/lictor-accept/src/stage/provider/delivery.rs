//! How a turn travels, well or badly.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use futures_util::{StreamExt, stream};
use http::response::Builder;

use super::{Dialect, Provider, chunks, dialects};
use crate::stage::mock::Chunks;

/// Far past the host's limits, and yet an end: 64 MiB of one line, or a minute of pings.
const ENDLESS: usize = 1024;
/// How many events come before a stream goes wrong.
const SOUND_EVENTS: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Delivery {
    Plain,
    Compressed,
    /// With CRLF line ends and each event's data on two lines, in pieces of seven bytes.
    Awkward,
    /// Waits after this many events, until the provider is resumed.
    PausingAfter(usize),
    Stopping,
    WithError,
    WithGarbage,
    EndlessLine,
    EndlessPings,
}

/// Counts a stream that is dropped before it has been sent whole.
struct Unfinished(Option<Arc<Provider>>);

impl Unfinished {
    fn finish(mut self) {
        self.0 = None;
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        if let Some(provider) = &self.0 {
            provider.cut_streams.fetch_add(1, Ordering::Relaxed);
        }
    }
}

impl Delivery {
    pub(super) fn of_text(self, head: Builder, text: String) -> (Builder, Chunks) {
        if self != Self::Compressed {
            return (head, chunks(vec![text]));
        }
        let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
        gzip.write_all(text.as_bytes()).unwrap();
        (head.header("content-encoding", "gzip"), chunks(vec![gzip.finish().unwrap()]))
    }

    pub(super) fn of_events(
        self,
        provider: Arc<Provider>,
        dialect: Dialect,
        head: Builder,
        mut events: Vec<String>,
    ) -> (Builder, Chunks) {
        let mut rest = |after: usize| chunks(events.split_off(after));
        let tail: Chunks = match self {
            Self::Plain => chunks(Vec::<Bytes>::new()),
            Self::Compressed => return self.of_text(head, events.concat()),
            Self::Awkward => {
                let text =
                    events.concat().replace("data: {", "data:{\ndata: ").replace('\n', "\r\n");
                return (head, chunks(text.as_bytes().chunks(7).map(<[u8]>::to_vec).collect()));
            }
            Self::PausingAfter(count) => {
                let (rest, mut resumed) = (rest(count), provider.resumed.subscribe());
                let paused = async move {
                    drop(resumed.wait_for(|is_resumed| *is_resumed).await);
                    rest
                };
                stream::once(paused).flatten().boxed()
            }
            Self::WithGarbage => chunks(vec!["data: {\"cut\n\n"]).chain(rest(SOUND_EVENTS)).boxed(),
            _ => {
                events.truncate(SOUND_EVENTS);
                self.bad_ending(dialect)
            }
        };
        let unfinished = Unfinished(Some(provider));
        let end = stream::once(async move { unfinished.finish() }).flat_map(|()| stream::empty());
        (head, chunks(events).chain(tail).chain(end).boxed())
    }

    fn bad_ending(self, dialect: Dialect) -> Chunks {
        match self {
            Self::WithError => {
                chunks(vec![dialects::event(&dialect.error("server_error", "It broke"))])
            }
            Self::EndlessLine => chunks(vec![Bytes::from(vec![b'x'; 64 << 10]); ENDLESS]),
            Self::EndlessPings => chunks(vec![": ping\n\n"; ENDLESS])
                .then(async |ping| {
                    tokio::time::sleep(Duration::from_millis(60)).await;
                    ping
                })
                .boxed(),
            _ => chunks(Vec::<Bytes>::new()),
        }
    }
}
