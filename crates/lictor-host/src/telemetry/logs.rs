//! Log lines: formatted and scrubbed by whoever logs, and written by one thread.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};

use lictor_core::Secrets;
use tracing::Level;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::{FilterExt, filter_fn};
use tracing_subscriber::fmt::MakeWriter;
use tracing_subscriber::{Layer, Registry};

use crate::config::{LogFormat, TelemetryConfig};

const QUEUED_LINES: usize = 8192;

/// The way to the writing thread. When the queue is full, lines are counted and dropped.
#[derive(Clone, Debug)]
pub(super) struct LogQueue {
    sender: SyncSender<Message>,
    dropped: Arc<AtomicU64>,
    secrets: Secrets,
}

enum Message {
    Line(Vec<u8>),
    /// Its sender is dropped once all that came before it is written.
    Flush(SyncSender<()>),
}

impl LogQueue {
    pub(super) fn start(
        output: impl Write + Send + 'static,
        secrets: &Secrets,
    ) -> io::Result<Self> {
        let (sender, receiver) = mpsc::sync_channel(QUEUED_LINES);
        let thread = std::thread::Builder::new().name("lictor-logs".into());
        thread.spawn(move || write_all(receiver, output))?;
        Ok(Self { sender, dropped: Arc::default(), secrets: secrets.clone() })
    }

    pub(super) fn layer(&self, config: &TelemetryConfig) -> impl Layer<Registry> + use<> {
        // Its own complaints would go to standard error with `eprintln!`, which blocks or panics.
        let lines = tracing_subscriber::fmt::layer().log_internal_errors(false);
        let lines = lines.with_writer(self.clone());
        let lines = match config.log_format {
            LogFormat::Text => lines.with_ansi(config.colour).boxed(),
            LogFormat::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
        };
        // A warning still names its call when the level is above that of the call's span.
        let spans = filter_fn(|site| {
            site.is_span() && *site.level() <= Level::INFO && !site.target().starts_with("rmcp")
        });
        lines
            .with_filter(config.log_filter.clone().or(spans.with_max_level_hint(LevelFilter::INFO)))
    }

    /// How many lines were never written.
    pub(super) fn dropped(&self) -> Arc<AtomicU64> {
        Arc::clone(&self.dropped)
    }

    /// Blocks until every line so far is written.
    pub(super) fn flush(&self) {
        let (done, written) = mpsc::sync_channel(0);
        if self.sender.send(Message::Flush(done)).is_ok() {
            let _ = written.recv();
        }
    }
}

fn write_all(messages: Receiver<Message>, mut output: impl Write) {
    for message in messages {
        match message {
            // There is nowhere to report that logs cannot be written.
            Message::Line(line) => drop(output.write_all(&line).and_then(|()| output.flush())),
            Message::Flush(done) => drop(done),
        }
    }
}

impl<'a> MakeWriter<'a> for LogQueue {
    type Writer = Line<'a>;

    fn make_writer(&'a self) -> Line<'a> {
        Line { queue: self, bytes: Vec::new() }
    }
}

/// One event's text. It is scrubbed whole, so no secret can straddle two writes.
pub(super) struct Line<'a> {
    queue: &'a LogQueue,
    bytes: Vec<u8>,
}

impl Write for Line<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Line<'_> {
    fn drop(&mut self) {
        let line = self.queue.secrets.scrubber().bytes(&self.bytes).into_owned();
        if self.queue.sender.try_send(Message::Line(line)).is_err() {
            self.queue.dropped.fetch_add(1, Ordering::Relaxed);
        }
    }
}
