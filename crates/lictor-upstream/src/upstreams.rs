//! All of a host's upstreams, across reloads.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use lictor_core::Action;
use lictor_http::Client;
use lictor_layers::{Guarded, Kernel};
use lictor_policy::Caller;
use lictor_tools::{Source, Tool};
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;

use crate::connection::Means;
use crate::relay::Relay;
use crate::roster::Roster;
use crate::table::Table;
use crate::upstream::Upstream;
use crate::{UpstreamSettings, lock};

/// Leaves time for the rest of the host to start within ten seconds.
const READY_WAIT: Duration = Duration::from_millis(9500);

/// The upstream MCP servers, guarded, as a [`Source`] of tools. Clones share them.
///
/// Prompts, resources and completion are the unlisted tools `prompts/get`, `resources/read` and
/// `completion/complete`, which take the MCP params and give the MCP result.
#[derive(Clone)]
pub struct Upstreams(Arc<Shared>);

struct Shared {
    roster: Arc<Roster>,
    relay: Guarded<Relay>,
    /// Nothing, until the first configuration. Held while one is put in force.
    means: Mutex<Option<Means>>,
    changes: watch::Sender<()>,
    /// The table, and what has changed since it was built.
    table: Mutex<(Arc<Table>, watch::Receiver<()>)>,
    supervisors: TaskTracker,
    halt: CancellationToken,
    _halt_when_dropped: DropGuard,
}

impl Upstreams {
    /// None, until it is [configured](Self::configure).
    pub fn new(kernel: &Kernel) -> Self {
        let (roster, halt) = (Arc::new(Roster::new(kernel)), CancellationToken::new());
        let (changes, mut unbuilt) = watch::channel(());
        unbuilt.mark_changed();
        Self(Arc::new(Shared {
            relay: Relay::guard(&roster),
            roster,
            means: Mutex::default(),
            changes,
            table: Mutex::new((Arc::default(), unbuilt)),
            supervisors: TaskTracker::new(),
            _halt_when_dropped: halt.clone().drop_guard(),
            halt,
        }))
    }

    /// Puts these upstreams in force, and starts those that are new. One whose settings are the
    /// same keeps its process; one that has changed or gone is stopped once its calls are over.
    ///
    /// Requests over HTTP go through `client`, and get the credentials that it has for their URL.
    pub fn configure(&self, settings: &[UpstreamSettings], client: &Client) {
        let Shared { roster, changes, supervisors, halt, .. } = &*self.0;
        let mut means = lock(&self.0.means);
        let means = means.get_or_insert_with(|| Means {
            secrets: roster.kernel.secrets().clone(),
            client: Arc::new(Mutex::new(client.clone())),
        });
        *lock(&means.client) = client.clone();

        let keep_or_start = |settings: &UpstreamSettings| {
            let old = roster.named(&settings.name);
            if let Some(same) = old.as_ref().filter(|old| old.settings == *settings) {
                return Arc::clone(same);
            }
            let catalog = old.as_ref().map(|old| old.catalog()).unwrap_or_default();
            let new =
                Arc::new(Upstream::new(settings.clone(), means.clone(), changes.clone(), catalog));
            supervisors.spawn(
                Arc::clone(&new).supervise(old.map(|old| old.stopped.clone()), halt.clone()),
            );
            new
        };
        let (before, after) =
            (roster.members(), Vec::from_iter(settings.iter().map(keep_or_start)));
        roster.replace(after.clone());
        for old in before.iter().filter(|old| !after.iter().any(|new| Arc::ptr_eq(old, new))) {
            old.calls.close();
        }
        // Even with the same upstreams, new rules may change what each caller is shown.
        changes.send_replace(());
    }

    /// Waits until each upstream has listed what it offers or failed, for ten seconds at most.
    pub async fn ready(&self) {
        let members = self.0.roster.members();
        drop(
            timeout(READY_WAIT, join_all(members.iter().map(|one| one.settled.cancelled()))).await,
        );
        for slow in members.iter().filter(|upstream| !upstream.settled.is_cancelled()) {
            tracing::warn!(
                upstream = slow.name(),
                "the upstream is slow to start; going on without it"
            );
        }
    }

    /// The prompts that a rule could allow this caller, as MCP objects under their prefixed names.
    pub fn prompts(&self, caller: &Caller) -> Vec<Value> {
        self.0.roster.shown(caller, &Action::PROMPT_GET, |catalog| catalog.prompts)
    }

    /// The resources that a rule could allow this caller, as MCP objects.
    pub fn resources(&self, caller: &Caller) -> Vec<Value> {
        self.0.roster.shown(caller, &Action::RESOURCE_READ, |catalog| catalog.resources)
    }

    /// The resource templates whose text a rule could allow this caller, as MCP objects.
    pub fn resource_templates(&self, caller: &Caller) -> Vec<Value> {
        self.0.roster.shown(caller, &Action::RESOURCE_READ, |catalog| catalog.templates)
    }

    /// Ticks when any list changes, and at each reload.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.0.changes.subscribe()
    }

    /// Stops every upstream now, and reaps its processes. Calls that are still open get no answer.
    pub async fn shutdown(&self) {
        self.0.halt.cancel();
        self.0.supervisors.close();
        self.0.supervisors.wait().await;
    }

    fn table(&self) -> Arc<Table> {
        let (table, changes) = &mut *lock(&self.0.table);
        if changes.borrow_and_update().has_changed() {
            *table = Arc::new(Table::new(&self.0.roster, &self.0.relay));
        }
        Arc::clone(table)
    }
}

impl Source for Upstreams {
    fn tools(&self) -> Vec<Arc<Tool>> {
        self.table().listed.clone()
    }

    fn find(&self, name: &str) -> Option<Arc<Tool>> {
        self.table().by_name.get(name).cloned()
    }

    fn presume(&self, name: &str) -> Option<Arc<Tool>> {
        crate::table::presumed(name, &self.0.roster, &self.0.relay).map(Arc::new)
    }
}

impl fmt::Debug for Upstreams {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.roster.members().iter().map(|one| one.name())).finish()
    }
}
