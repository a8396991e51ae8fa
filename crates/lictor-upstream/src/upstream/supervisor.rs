//! Keeps an upstream connected and its lists fresh, until it is retired.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::{Link, Upstream};
use crate::connection::{Connection, Process};
use crate::setback::Setback;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// However many calls want it, an upstream that keeps failing gets this long between attempts.
const SHORTEST_PAUSE: Duration = Duration::from_millis(500);
/// A connection that lasts this long resets the back-off.
const STEADY: Duration = Duration::from_secs(10);
/// For upstreams that change their lists without saying so.
const LIST_EVERY: Duration = Duration::from_secs(300);
const BETWEEN_LISTINGS: Duration = Duration::from_millis(100);
/// The process that is replaced may hold a lock or a port, but may also have a long call open.
const HAND_OVER: Duration = Duration::from_secs(3);

/// What one attempt has opened, kept outside it so that it is closed even if the attempt is cut off.
#[derive(Default)]
struct Attempt {
    process: Option<Process>,
    connection: Option<Arc<Connection>>,
}

impl Attempt {
    /// Over HTTP the connection is only let go of, since its open calls may still be answered.
    async fn end(&mut self) {
        if self.process.is_some() {
            self.close().await;
        }
        self.connection = None;
    }

    async fn close(&mut self) {
        if let Some(connection) = self.connection.take() {
            connection.close().await;
        }
        if let Some(process) = self.process.take() {
            process.stop().await;
        }
    }
}

impl Upstream {
    /// Runs until the upstream is retired and its calls are over, or until `halt`.
    pub(crate) async fn supervise(
        self: Arc<Self>,
        predecessor_stopped: Option<CancellationToken>,
        halt: CancellationToken,
    ) {
        let _marks = (self.settled.drop_guard_ref(), self.stopped.drop_guard_ref());
        let mut attempt = Attempt::default();
        let connected = async {
            if let Some(stopped) = predecessor_stopped {
                drop(timeout(HAND_OVER, stopped.cancelled()).await);
            }
            self.keep_connected(&mut attempt).await;
        };
        tokio::select! {
            biased;
            () = halt.cancelled() => {}
            () = self.calls.wait() => {}
            () = connected => {}
        }
        self.link.send_replace(Link::Down("was stopped".into()));
        attempt.close().await;
    }

    async fn keep_connected(&self, attempt: &mut Attempt) {
        let mut pause = FIRST_PAUSE;
        loop {
            let started = Instant::now();
            let why = match self.connect(attempt).await {
                Ok(connection) => self.serve(connection, &mut attempt.process).await,
                Err(why) => why,
            };
            if started.elapsed() > STEADY {
                pause = FIRST_PAUSE;
            }
            let why = self.means.secrets.scrubber().text(&why).into_owned();
            tracing::warn!(upstream = self.name(), "the upstream {why}; trying again in {pause:?}");
            self.link.send_replace(Link::Down(why));
            self.settled.cancel();
            attempt.end().await;

            sleep(pause.min(SHORTEST_PAUSE)).await;
            drop(timeout(pause.saturating_sub(SHORTEST_PAUSE), self.wanted.notified()).await);
            pause = LONGEST_PAUSE.min(pause * 2);
            self.link.send_replace(Link::Starting);
        }
    }

    async fn connect(&self, attempt: &mut Attempt) -> Result<Arc<Connection>, String> {
        let settings = &self.settings;
        let opened = Connection::open(settings, &self.means, &mut attempt.process).await?;
        let connection = Arc::clone(attempt.connection.insert(Arc::new(opened)));
        self.list_tools(&connection).await.map_err(|setback| setback.to_string())?;

        let tools = self.catalog().tools;
        tracing::info!(upstream = self.name(), tools = tools.len(), "the upstream is connected");
        for tool in settings.effects.keys().filter(|tool| !tools.contains_key(*tool)) {
            tracing::warn!(
                upstream = self.name(),
                "it has no tool {tool:?}, which its settings name"
            );
        }
        self.link.send_replace(Link::Up(Arc::clone(&connection)));
        Ok(connection)
    }

    /// Lasts for as long as the connection is of use, and says what ended it.
    async fn serve(&self, connection: Arc<Connection>, process: &mut Option<Process>) -> String {
        let exited = async {
            match process {
                Some(process) => process.exited().await,
                None => std::future::pending().await,
            }
        };
        let board = &connection.board;
        tokio::select! {
            () = board.lost.cancelled() => {}
            () = connection.subscribe() => {}
            how = exited => board.hang_up(how),
            setback = self.keep_listing(&connection) => board.lose(setback.to_string()),
        }
        board.trouble().unwrap_or_default()
    }

    /// Returns only if the upstream has stopped answering, and no call would be cut off with it.
    async fn keep_listing(&self, connection: &Connection) -> Setback {
        self.list_the_rest(connection).await;
        self.settled.cancel();
        loop {
            drop(timeout(LIST_EVERY, connection.board.stale.notified()).await);
            match self.list_tools(connection).await {
                Ok(()) => self.list_the_rest(connection).await,
                Err(setback @ Setback::Unanswered { .. }) if !connection.board.has_calls() => {
                    return setback;
                }
                Err(setback) => {
                    tracing::warn!(
                        upstream = self.name(),
                        "tools/list failed: the upstream {setback}"
                    );
                }
            }
            sleep(BETWEEN_LISTINGS).await;
        }
    }
}
