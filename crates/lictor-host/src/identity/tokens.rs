//! Reads tokens, and generates the ones that the configuration leaves out.

use std::path::PathBuf;
use std::{fmt, io};

use lictor_core::Secrets;
use lictor_layers::Secret;
use secrecy::{ExposeSecret, SecretString};

use crate::config::{Config, disk};

/// Whether a name is an agent's or a person's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// One of `[agents]`.
    Agent,
    /// One of `[people]`.
    Person,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Agent => "agent",
            Self::Person => "person",
        })
    }
}

/// Why a token cannot be used. No message has any part of one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum IdentityError {
    /// A token cannot be read, generated or sent.
    #[error("{holder} has no usable token: {why}")]
    Unusable {
        /// Whose it is.
        holder: String,
        /// The cause, and the fix where one is known.
        why: String,
    },
    /// Two have the same token, so neither could be told from the other.
    #[error("{one} and {other} have the same token; give each its own")]
    Shared {
        /// The first to have it.
        one: String,
        /// The second.
        other: String,
    },
    /// Nobody has this name.
    #[error("there is no person {name:?}; the configuration has [{}]", .known.join(", "))]
    NoSuchPerson {
        /// The name that was asked for.
        name: String,
        /// The names that there are.
        known: Vec<String>,
    },
}

/// Where the token of an agent or a person is kept if the configuration gives none.
pub fn generated_token_path(config: &Config, kind: Kind, name: &str) -> PathBuf {
    config.state_dir.join("tokens").join(format!("{kind}-{name}.token"))
}

/// Reads one person's token, and no other. Nothing is generated.
pub async fn person_token(config: &Config, name: &str) -> Result<SecretString, IdentityError> {
    let Some(found) = config.people.iter().find(|one| one.person.name() == name) else {
        let known = config.people.iter().map(|one| one.person.name().to_owned()).collect();
        return Err(IdentityError::NoSuchPerson { name: name.to_owned(), known });
    };
    let holder = Holder { kind: Kind::Person, name };
    if !found.has_token() {
        return Err(holder.unusable("they sign in with OpenID Connect; add token = { … } for one"));
    }
    holder.read_token(config, found.token.as_ref(), &Secrets::new()).await
}

/// An agent or a person, as messages name them.
#[derive(Clone, Copy)]
pub(super) struct Holder<'a> {
    pub(super) kind: Kind,
    pub(super) name: &'a str,
}

impl Holder<'_> {
    /// Writes a token unless there is one. Of two processes that try at once, one wins for both.
    pub(super) async fn generate_token(self, config: &Config) -> Result<(), IdentityError> {
        let path = generated_token_path(config, self.kind, self.name);
        if disk::is_present(&path) {
            return Ok(());
        }
        let line = format!("lictor_{}_{}\n", self.kind, hex::encode(lictor_core::random::<32>()));
        let target = path.clone();
        let write = move || disk::create_private_once(&target, line.as_bytes());
        let written = tokio::task::spawn_blocking(write).await.map_err(io::Error::other).flatten();
        written.map_err(|why| self.unusable(format!("{} cannot be written: {why}", path.display())))
    }

    pub(super) async fn read_token(
        self,
        config: &Config,
        source: Option<&Secret>,
        secrets: &Secrets,
    ) -> Result<SecretString, IdentityError> {
        let generated = generated_token_path(config, self.kind, self.name);
        if source.is_none() && !disk::is_present(&generated) {
            return Err(self.unusable("none has been generated yet; run `lictor serve` once"));
        }
        let source = source.cloned().unwrap_or_else(|| Secret::file(generated));
        // Revealed into a set of its own, since `secrets` must learn it as a token.
        let read = source.reveal(&Secrets::new()).await.map_err(|why| self.unusable(why))?;
        // HTTP drops the space around a header's value, so it can be no part of a token.
        let token = read.expose_secret().trim();
        if token.is_empty() || token.contains(|letter| !matches!(letter, ' '..='~')) {
            return Err(self.unusable(format!("{source} must give one line of printable ASCII")));
        }
        secrets.hide_token(&self.to_string(), token.as_bytes());
        Ok(token.into())
    }

    fn unusable(self, why: impl ToString) -> IdentityError {
        IdentityError::Unusable { holder: self.to_string(), why: why.to_string() }
    }
}

impl fmt::Display for Holder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} \"{}\"", self.kind, self.name)
    }
}
