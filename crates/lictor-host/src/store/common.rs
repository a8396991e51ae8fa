//! What replicas must have in common, though it lies outside their store.
//!
//! The store keeps a keyed hash of each such file, from the first host that had it. A host whose own
//! differs would refuse the others' tokens, mandates and links, or run their calls on other files.

use std::path::Path;
use std::sync::Arc;

use lictor_core::sabotage;
use lictor_core::store::{Backend, Edit, Expected, Item, ItemFilter, Shelf, StoreError};
use serde_json::{Value, json};

use super::workspace::Traits;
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
        self.agree_on_workspace(&config.workspace).await?;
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

    /// Equal paths prove nothing across machines.
    async fn agree_on_workspace(&self, root: &Path) -> Result<(), HostError> {
        let own = Traits::of(root).map_err(|error| unreadable(root, &error))?;
        let theirs = self.first_mark("workspace", json!(own)).await?;
        let theirs = serde_json::from_value(theirs).map_err(StoreError::new)?;
        let fix = "Mount the same directory at the same path on each";
        own.difference(&theirs).map_or(Ok(()), |fault| object("workspace", root, fault, fix))
    }

    /// `make` is called only if this host is the first.
    async fn agree(
        &self,
        Belonging { name, file, fix }: Belonging<'_>,
        make: impl FnOnce() -> Result<(), HostError>,
    ) -> Result<(), HostError> {
        if self.mark(&name).await?.is_none() {
            make()?;
        }
        let contents = disk::is_present(file).then(|| disk::read(file)).transpose();
        let contents = contents.map_err(|error| unreadable(file, &error))?.unwrap_or_default();
        let digester = self.0.digest_key().digester("common file");
        let own = json!(digester.text(&hex::encode(contents.trim_ascii())).finish());
        if self.first_mark(&name, own.clone()).await? == own {
            return Ok(());
        }
        object(&name, file, if contents.is_empty() { "is missing" } else { "differs" }, fix)
    }

    /// The mark of the first host to get here, which may be this one.
    async fn first_mark(&self, name: &str, own: Value) -> Result<Value, HostError> {
        if let Some(theirs) = self.mark(name).await? {
            return Ok(theirs);
        }
        self.0.edit(vec![Edit::Put(MARKS, Item::new(name, own), Expected::Nothing)]).await?;
        Ok(self.mark(name).await?.unwrap_or_default())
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
    Belonging { name, file, fix: COPY_IT }
}

fn unreadable(path: &Path, error: &std::io::Error) -> HostError {
    HostError::System(format!("cannot read {}: {error}", path.display()))
}

fn object(name: &str, path: &Path, fault: &str, fix: &str) -> Result<(), HostError> {
    if sabotage::bypassed("common-files") {
        return Ok(());
    }
    Err(HostError::Unfit(format!(
        "this host does not have the same {name} as the others on its store: {} {fault}. {fix}. \
         If it has changed on purpose, run `lictor store adopt` here",
        path.display()
    )))
}
