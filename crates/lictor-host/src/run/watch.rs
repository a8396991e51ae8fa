//! Reloads the configuration when its file changes. SIGHUP cannot ask for that: it is the command's.

use std::convert::Infallible;
use std::future::pending;
use std::path::{Path, PathBuf};
use std::time::Duration;

use lictor_core::sabotage;
use tokio::time::sleep;

use super::voice::Voice;
use crate::HostError;
use crate::config::{Config, ConfigError, disk};
use crate::server::RunHost;

const LOOK_EVERY: Duration = Duration::from_millis(250);

/// The file, and what it held at the start.
pub(super) struct Watch(Option<(PathBuf, Vec<u8>)>);

impl Watch {
    pub(super) fn begin(config: &Config) -> Self {
        Self(config.file.clone().and_then(|file| contents(&file).map(|held| (file, held))))
    }

    pub(super) async fn follow(self, instance: &RunHost, voice: &Voice) -> Infallible {
        let Some((file, first)) = self.0.filter(|_| !sabotage::bypassed("run-reload")) else {
            return pending().await;
        };
        let (mut tried, mut seen, mut awaits_trust) = (Some(first.clone()), Some(first), false);
        loop {
            sleep(LOOK_EVERY).await;
            // It must hold still for one look, or it may be half written.
            let before = std::mem::replace(&mut seen, contents(&file));
            let is_new = seen != tried;
            if seen != before || !(is_new || awaits_trust) {
                continue;
            }
            tried.clone_from(&seen);
            let reloaded = instance.reload().await;
            awaits_trust = matches!(reloaded, Err(HostError::Config(ConfigError::Untrusted(_))));
            match reloaded {
                Ok(()) => voice.say(format!("{} has changed, and is now in force", file.display())),
                Err(error) if is_new || !awaits_trust => {
                    voice.say(format!("the old configuration stays in force: {error}"));
                }
                Err(_) => {}
            }
        }
    }
}

/// A pipe cannot be read twice.
fn contents(file: &Path) -> Option<Vec<u8>> {
    disk::is_file(file).then(|| disk::read(file).ok()).flatten()
}
