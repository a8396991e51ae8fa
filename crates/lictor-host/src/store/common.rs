//! What replicas must have in common, though it lies outside their store.
//!
//! The store keeps a keyed hash of each such file, from the first host that had it. A host whose own
//! differs would refuse the others' tokens, mandates and links, or run their calls on other files.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use lictor_core::sabotage;
use lictor_core::store::{Backend, Edit, Expected, Item, ItemFilter, Shelf};
use serde_json::{Value, json};

use crate::config::{Config, disk};
use crate::identity::{Kind, generated_token_path};
use crate::{HostError, keys, proxy};

const MARKS: Shelf = Shelf("common files");
const COPY_IT: &str = "Copy that file from one of them, or give them all one store.dir";

/// One file that every replica must have.
struct Belonging<'a> {
    /// As messages name it. It is also the key of its mark.
    name: String,
    file: &'a Path,
    /// What else must be the same.
    context: &'a [u8],
    fix: &'a str,
}

#[derive(Clone)]
pub(crate) struct Common(Arc<dyn Backend>);

impl Common {
    pub(super) fn new(store: Arc<dyn Backend>) -> Self {
        Self(store)
    }

    /// Nothing for an embedded store, whose hosts have one state directory.
    pub(crate) fn of(config: &Config, store: Arc<dyn Backend>) -> Option<Self> {
        config.postgres.as_ref().map(|_| Self(store))
    }

    pub(crate) async fn agree_on_all(&self, config: &Config) -> Result<(), HostError> {
        self.agree_on_signing_key(&keys::file(&config.state_dir)).await?;
        self.agree_on_workspace(config).await?;
        if config.proxy.listen.is_some() {
            let file = proxy::certificate_path(&config.state_dir).with_extension("key");
            let authority = in_state("proxy's certificate authority".into(), &file);
            self.agree(authority, || proxy::ca_certificate(config).map(drop)).await?;
        }
        let agents = config.agents.iter().filter(|one| one.token.is_none());
        let people = config.people.iter().filter(|one| one.token.is_none());
        let holders = Vec::from_iter(
            (agents.map(|one| (Kind::Agent, one.name.as_str())))
                .chain(people.map(|one| (Kind::Person, one.person.name()))),
        );
        for (kind, name) in holders {
            let file = generated_token_path(config, kind, name);
            // A process that has not made it takes no such token.
            if disk::is_present(&file) {
                let fix =
                    "Give it a token in the configuration, or copy that file from one of them";
                let token = in_state(format!("generated token for the {kind} {name}"), &file);
                self.agree(Belonging { fix, ..token }, || Ok(())).await?;
            }
        }
        Ok(())
    }

    pub(crate) async fn agree_on_signing_key(&self, file: &Path) -> Result<(), HostError> {
        let unwritable =
            |error| HostError::System(format!("cannot make {}: {error}", file.display()));
        self.agree(in_state("signing key".into(), file), || keys::make(file).map_err(unwritable))
            .await
    }

    /// Equal paths prove nothing across machines, so the first host leaves a random mark there.
    async fn agree_on_workspace(&self, config: &Config) -> Result<(), HostError> {
        let file = config.workspace.join(crate::config::WORKSPACE_MARK);
        let fix = "Mount the same directory at the same path on each";
        let context = config.workspace.as_os_str().as_bytes();
        let workspace = Belonging { name: "workspace".into(), file: &file, context, fix };
        // One that cannot be written cannot drift apart, and is known by its path alone.
        self.agree(workspace, || keys::make(&file).or(Ok(()))).await
    }

    /// `make` is called only if this host is the first.
    async fn agree(
        &self,
        Belonging { name, file, context, fix }: Belonging<'_>,
        make: impl FnOnce() -> Result<(), HostError>,
    ) -> Result<(), HostError> {
        let mut theirs = self.mark(&name).await?;
        if theirs.is_none() {
            make()?;
        }
        let unreadable =
            |error| HostError::System(format!("cannot read {}: {error}", file.display()));
        let contents = disk::is_present(file).then(|| disk::read(file)).transpose();
        let contents = contents.map_err(unreadable)?.unwrap_or_default();
        let digester = self.0.digest_key().digester("common file").text(&hex::encode(context));
        let own = json!(digester.text(&hex::encode(contents.trim_ascii())).finish());
        if theirs.is_none() {
            // Of those who start together, the first to get here wins.
            let put = Edit::Put(MARKS, Item::new(&name, own.clone()), Expected::Nothing);
            self.0.edit(vec![put]).await?;
            theirs = self.mark(&name).await?;
        }
        if theirs == Some(own) || sabotage::bypassed("common-files") {
            return Ok(());
        }
        let fault = if contents.is_empty() { "is missing" } else { "differs" };
        Err(HostError::Unfit(format!(
            "this host does not have the same {name} as the others on its store: {} {fault}. {fix}. \
             If it has changed on purpose, run `lictor store adopt` here",
            file.display()
        )))
    }

    async fn mark(&self, name: &str) -> Result<Option<Value>, HostError> {
        Ok(self.0.item(MARKS, name.into()).await?.map(|item| item.value))
    }

    pub(super) async fn forget(&self) -> Result<(), HostError> {
        let marks = self.0.items(ItemFilter { limit: u32::MAX, ..ItemFilter::on(MARKS) }).await?;
        let remove = |mark: Item| Edit::Remove(MARKS, mark.key, Expected::Anything);
        self.0.edit(marks.items.into_iter().map(remove).collect()).await?;
        Ok(())
    }
}

fn in_state(name: String, file: &Path) -> Belonging<'_> {
    Belonging { name, file, context: b"", fix: COPY_IT }
}
