//! The signals that an operator sends.

use tokio::signal::unix::{self, SignalKind};

use crate::HostError;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Signal {
    Reload,
    Stop,
}

pub(super) struct Signals {
    hang_up: unix::Signal,
    terminate: unix::Signal,
    interrupt: unix::Signal,
}

impl Signals {
    pub(super) fn catch() -> Result<Self, HostError> {
        let catch = |kind| {
            unix::signal(kind)
                .map_err(|error| HostError::System(format!("cannot catch signals: {error}")))
        };
        // Caught and ignored, so that passing a file-size limit is an error and not a death.
        drop(catch(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?);
        Ok(Self {
            hang_up: catch(SignalKind::hangup())?,
            terminate: catch(SignalKind::terminate())?,
            interrupt: catch(SignalKind::interrupt())?,
        })
    }

    pub(super) async fn next(&mut self) -> Signal {
        tokio::select! {
            _ = self.hang_up.recv() => Signal::Reload,
            _ = self.terminate.recv() => Signal::Stop,
            _ = self.interrupt.recv() => Signal::Stop,
        }
    }
}
