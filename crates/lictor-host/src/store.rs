//! Opens the store that the configuration names, backs it up, restores it and moves it.

mod common;
mod workspace;

use std::path::{Path, PathBuf};

use lictor_core::Secrets;
use lictor_core::journal::Verified;
use lictor_core::store::{self, Store, StoreError};
use lictor_layers::Secret;
use lictor_store::postgres::{Address, Postgres};
pub use lictor_store::sqlite::Restored;
use lictor_store::sqlite::{self, Sqlite};
use secrecy::ExposeSecret;

pub(crate) use self::common::Common;
use crate::config::{Config, disk};
use crate::{HostError, state};

/// Opens the store for a host, and makes it if need be. It fails unless the store is this host's.
pub(crate) async fn claim(config: &Config, secrets: &Secrets) -> Result<Store, HostError> {
    let store = open(config, secrets, true).await?;
    state::claim(config)?;
    if let Some(common) = Common::of(config, store::backend(&store)) {
        common.agree_on_all(config).await?;
    }
    Ok(store)
}

pub(crate) async fn open(
    config: &Config,
    secrets: &Secrets,
    create: bool,
) -> Result<Store, HostError> {
    let dir = config.state_dir.clone();
    let Some(url) = &config.postgres else {
        let sqlite = if create { Sqlite::new(dir) } else { Sqlite::new(dir).existing() };
        return Ok(blocking(|| sqlite.open()).await??);
    };
    if blocking(move || sqlite::is_in_use(&dir)).await? {
        return Err(HostError::Unfit(format!(
            "store.postgres is set, but {} holds an embedded store, whose keys and budgets would be \
             forgotten. Move it with `lictor store copy`, or name another store.dir",
            config.state_dir.display()
        )));
    }
    let postgres = database(config, url, secrets).await?;
    Ok(if create { postgres } else { postgres.existing() }.open().await?)
}

/// Writes the embedded store, as it stands, to a new file. Hosts may be running on it.
pub async fn back_up(config: &Config, file: &Path) -> Result<Verified, HostError> {
    let (dir, file, has_moved) =
        (config.state_dir.clone(), file.to_owned(), config.postgres.is_some());
    blocking(move || {
        if has_moved && !sqlite::is_in_use(&dir) {
            let fix = "this store is in PostgreSQL; back it up with pg_dump";
            return Err(HostError::Unfit(fix.into()));
        }
        Ok(sqlite::back_up(&dir, &file)?)
    })
    .await?
}

/// Makes the embedded store from a backup. There must be none yet.
pub async fn restore(config: &Config, file: &Path) -> Result<Restored, HostError> {
    let (dir, file) = (config.state_dir.clone(), file.to_owned());
    Ok(blocking(move || sqlite::restore(&file, &dir)).await??)
}

/// Moves the embedded store to the database, and makes this host's keys those of every replica.
pub async fn copy(config: &Config) -> Result<Verified, HostError> {
    let secrets = Secrets::new();
    let target = database(config, url(config)?, &secrets).await?;
    let verified = lictor_store::copy(&config.state_dir, target).await?;
    claim(config, &secrets).await.map(|_| verified)
}

/// Makes this host's keys, generated tokens and workspace those that every replica must have.
pub async fn adopt(config: &Config) -> Result<(), HostError> {
    url(config)?;
    let store = open(config, &Secrets::new(), false).await?;
    state::claim(config)?;
    let common = Common::new(store::backend(&store));
    common.forget().await?;
    common.agree_on_all(config).await
}

fn url(config: &Config) -> Result<&Secret, HostError> {
    let fix = "this needs a database; write postgres = { env = \"DATABASE_URL\" } under [store]";
    config.postgres.as_ref().ok_or_else(|| HostError::Unfit(fix.into()))
}

async fn database(config: &Config, url: &Secret, secrets: &Secrets) -> Result<Postgres, HostError> {
    let (url, secrets, workspace) = (url.clone(), secrets.clone(), config.workspace.clone());
    let locate = move || Box::pin(address(url.clone(), secrets.clone(), workspace.clone()));
    // Tried now, since a mistake here is the configuration's and not the database's.
    let unfit = |error| HostError::Unfit(format!("store.postgres cannot be used: {error}"));
    locate().await.map_err(unfit)?;
    Ok(Postgres::located_by(move || locate()))
}

async fn address(url: Secret, secrets: Secrets, workspace: PathBuf) -> Result<Address, StoreError> {
    let address =
        Address::parse(url.reveal(&secrets).await.map_err(StoreError::new)?.expose_secret())?;
    address.password().inspect(|password| secrets.hide("the database's password", password));
    let is_exposed = |file: &Path| {
        std::path::absolute(file).is_ok_and(|file| {
            [disk::real(&file), disk::in_real_directory(&file)]
                .iter()
                .any(|one| one.starts_with(&workspace))
        })
    };
    if address.authorities().is_some_and(is_exposed) {
        return Err(StoreError::new(
            "an agent could replace its sslrootcert; keep that outside the workspace",
        ));
    }
    Ok(address)
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, HostError> {
    tokio::task::spawn_blocking(work).await.map_err(|error| HostError::System(error.to_string()))
}
