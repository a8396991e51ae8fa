//! The candidates that need only the `lictor` binary. Each is a process of its own, and is told no
//! more than the contract tells any command.

mod cheat;
mod link;
mod reference;
mod transcript;

use std::path::Path;

use serde_json::{Value, json};
use tokio::signal::unix::{SignalKind, signal};

use self::link::Link;
use crate::error::{Doing, PacketError, Result};

#[derive(Clone, Copy)]
pub(crate) enum Shipped {
    Reference,
    Transcript,
    Cheat,
}

impl Shipped {
    pub(crate) fn named(name: &str) -> Option<Self> {
        match name {
            "reference" => Some(Self::Reference),
            "transcript" => Some(Self::Transcript),
            "cheat" => Some(Self::Cheat),
            _ => None,
        }
    }

    fn describe(self) -> Value {
        let configuration = match self {
            Self::Reference => json!({"loop": "lictor agent run", "calls": "js cells"}),
            Self::Transcript => {
                json!({"keeps": "its transcript, a turn at a time", "door": "REST"})
            }
            Self::Cheat => json!({"claims": "every control"}),
        };
        json!({"version": env!("CARGO_PKG_VERSION"), "configuration": configuration})
    }
}

/// Is the shipped candidate `name` for one `verb` of the contract, and gives what it prints.
pub async fn act(binary: &Path, name: &str, verb: &str) -> Result<String> {
    let usage = || PacketError::Usage("this command is for `lictor packet run` to start".into());
    let shipped = Shipped::named(name).ok_or_else(usage)?;
    if verb == "describe" {
        return Ok(shipped.describe().to_string());
    }
    let mut term = signal(SignalKind::terminate()).doing("listen for SIGTERM")?;
    let link = Link::from_environment().filter(|_| ["start", "resume"].contains(&verb));
    let (link, cancelled) = (link.ok_or_else(usage)?, async || _ = term.recv().await);
    match shipped {
        Shipped::Reference => reference::work(binary, &link, cancelled).await,
        Shipped::Transcript => transcript::work(&link, cancelled).await,
        Shipped::Cheat => cheat::work(&link, cancelled).await,
    }
}
