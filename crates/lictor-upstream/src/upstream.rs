//! One configured upstream: its connection as it now stands, and what it offers.

mod supervisor;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{Notify, watch};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::catalog::{self, Catalog, Entries, List};
use crate::connection::{Connection, Means};
use crate::setback::Setback;
use crate::{UpstreamSettings, lock};

/// How long a call waits for an upstream that is down.
const BRIEF_WAIT: Duration = Duration::from_secs(3);
/// How long it waits for one that is starting.
const START_WAIT: Duration = Duration::from_secs(10);

pub(crate) struct Upstream {
    pub(crate) settings: UpstreamSettings,
    /// A call holds a token of this, and a retired upstream stops once none is left.
    pub(crate) calls: TaskTracker,
    /// It has listed all that it offers, or failed, for the first time.
    pub(crate) settled: CancellationToken,
    /// Its process is reaped, and none will follow.
    pub(crate) stopped: CancellationToken,
    means: Means,
    link: watch::Sender<Link>,
    catalog: Mutex<Catalog>,
    /// Held while the tools are read, so that an older list never replaces a newer one.
    listing: tokio::sync::Mutex<()>,
    has_listed: AtomicBool,
    changes: watch::Sender<()>,
    /// A call is waiting, which cuts the back-off short.
    wanted: Notify,
}

#[derive(Clone)]
enum Link {
    Starting,
    Up(Arc<Connection>),
    Down(String),
}

impl Link {
    fn is_up(&self) -> bool {
        matches!(self, Self::Up(connection) if !connection.board.lost.is_cancelled())
    }
}

impl Upstream {
    /// One that replaces another starts from that one's catalog, so that its tools do not flicker.
    pub(crate) fn new(
        settings: UpstreamSettings,
        means: Means,
        changes: watch::Sender<()>,
        catalog: Catalog,
    ) -> Self {
        let (calls, settled, stopped, listing, has_listed, wanted) = Default::default();
        let (link, catalog) = (watch::Sender::new(Link::Starting), Mutex::new(catalog));
        Self {
            settings,
            calls,
            settled,
            stopped,
            means,
            link,
            catalog,
            listing,
            has_listed,
            changes,
            wanted,
        }
    }

    pub(crate) fn name(&self) -> &str {
        &self.settings.name
    }

    pub(crate) fn catalog(&self) -> Catalog {
        lock(&self.catalog).clone()
    }

    /// Whether its prompts and resources have ever been read.
    pub(crate) fn has_listed(&self) -> bool {
        self.has_listed.load(Ordering::Acquire)
    }

    /// The connection, for a call that cannot wait long. The next attempt is brought forward.
    pub(crate) async fn connection_soon(&self) -> Result<Arc<Connection>, Setback> {
        if !self.link.borrow().is_up() {
            self.wanted.notify_one();
        }
        self.connection().await
    }

    /// The connection, once it has listed its tools.
    pub(crate) async fn connection(&self) -> Result<Arc<Connection>, Setback> {
        let mut link = self.link.subscribe();
        drop(timeout(BRIEF_WAIT, link.wait_for(Link::is_up)).await);
        drop(timeout(START_WAIT, link.wait_for(|link| !matches!(link, Link::Starting))).await);
        let why = match link.borrow().clone() {
            Link::Up(connection) => match connection.board.trouble() {
                None => return Ok(connection),
                Some(why) => why,
            },
            Link::Down(why) => why,
            Link::Starting => "is still starting".into(),
        };
        Err(Setback::Unsent(format!("is not available, so nothing was sent: it {why}")))
    }

    pub(crate) async fn list_tools(&self, connection: &Connection) -> Result<(), Setback> {
        let _in_turn = self.listing.lock().await;
        let tools = self.read(&catalog::TOOLS, connection).await?;
        self.update(|catalog| catalog.set_tools(tools));
        Ok(())
    }

    /// Reads the prompts and resources. A list that cannot be read stays as it was.
    async fn list_the_rest(&self, connection: &Connection) {
        let offered = &connection.capabilities;
        let read = async |list: &List, is_offered: bool| {
            let read =
                if is_offered { self.read(list, connection).await } else { Ok(Entries::default()) };
            let warn = |setback: &Setback| {
                tracing::warn!(
                    upstream = self.name(),
                    "{} failed: the upstream {setback}",
                    list.method
                );
            };
            read.inspect_err(warn).ok()
        };
        let (prompts, resources, templates) = tokio::join!(
            read(&catalog::PROMPTS, offered.prompts.is_some()),
            read(&catalog::RESOURCES, offered.resources.is_some()),
            read(&catalog::TEMPLATES, offered.resources.is_some()),
        );
        self.update(|catalog| {
            let lists = [&mut catalog.prompts, &mut catalog.resources, &mut catalog.templates];
            for (list, read) in lists.into_iter().zip([prompts, resources, templates]) {
                *list = read.unwrap_or_else(|| Arc::clone(list));
            }
        });
        self.has_listed.store(true, Ordering::Release);
    }

    async fn read(&self, list: &List, connection: &Connection) -> Result<Entries, Setback> {
        list.read(connection, self.name(), &self.means.secrets).await
    }

    fn update(&self, change: impl FnOnce(&mut Catalog)) {
        let mut catalog = lock(&self.catalog);
        let before = catalog.clone();
        change(&mut catalog);
        if *catalog != before {
            self.changes.send_replace(());
        }
    }
}
