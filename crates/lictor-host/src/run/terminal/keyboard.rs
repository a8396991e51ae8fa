//! Copies what the operator types to the command's terminal.

use std::fs::File;
use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use rustix::process::getpgrp;
use rustix::stdio::stdin;
use rustix::termios::{
    LocalModes, OptionalActions, SpecialCodeIndex, Termios, tcgetattr, tcgetpgrp, tcsetattr,
};
use tokio::sync::Notify;

use crate::run::voice::Voice;

/// How often to look whether another program has let go of the terminal.
const TURN_WAIT: Duration = Duration::from_millis(100);
const CTRL_Z: u8 = 0x1a;

pub(super) struct Keyboard {
    pub(super) suspension: Notify,
    /// Whether to make the terminal raw and pass on every key. If not, whole lines are passed on.
    is_exclusive: bool,
    state: Mutex<State>,
    voice: Voice,
}

enum State {
    Untouched,
    /// With the modes to restore.
    Raw(Termios),
    GivenBack,
}

impl Keyboard {
    pub(super) fn new(is_exclusive: bool, voice: Voice) -> Self {
        Self { suspension: Notify::new(), is_exclusive, state: State::Untouched.into(), voice }
    }

    /// Says whether what is typed now is for the command, and makes the terminal raw if need be.
    pub(super) fn take(&self) -> bool {
        let mut state = self.state();
        let modes = match (&*state, tcgetattr(stdin())) {
            (State::GivenBack, _) | (_, Err(_)) => return false,
            _ if !is_ours() => return false,
            (State::Raw(_), _) => return true,
            (State::Untouched, Ok(modes)) => modes,
        };
        if !self.is_exclusive {
            // A pager further down the pipeline has turned this off, and wants the keys.
            return modes.local_modes.contains(LocalModes::ICANON);
        }
        let mut raw = modes.clone();
        raw.make_raw();
        self.voice.hold_logs();
        *state = State::Raw(modes);
        tcsetattr(stdin(), OptionalActions::Now, &raw).is_ok()
    }

    pub(super) fn give_back(&self) {
        if let State::Raw(modes) = std::mem::replace(&mut *self.state(), State::GivenBack) {
            let _ = tcsetattr(stdin(), OptionalActions::Now, &modes);
        }
        self.voice.release_logs();
    }

    /// Blocks until the operator's terminal is given back or hangs up.
    pub(super) fn relay(&self, mut master: &File) {
        let mut keys = [0; 4096];
        while !matches!(*self.state(), State::GivenBack) {
            let mut typed = [PollFd::from_borrowed_fd(stdin(), PollFlags::IN)];
            // Asked twice, since the terminal may change hands during the wait.
            if !(self.take() && poll(&mut typed, None).is_ok() && self.take()) {
                std::thread::sleep(TURN_WAIT);
                continue;
            }
            let is_gone = typed[0].revents().intersects(PollFlags::HUP | PollFlags::ERR);
            let count = match rustix::io::read(stdin(), &mut keys) {
                Err(Errno::AGAIN | Errno::INTR) => continue,
                Ok(0) if !is_gone => {
                    let Ok(modes) = tcgetattr(master) else { return };
                    keys[0] = modes.special_codes[SpecialCodeIndex::VEOF];
                    1
                }
                Ok(0) | Err(_) => return,
                Ok(count) => count,
            };
            if master.write_all(&keys[..count]).is_err() {
                return;
            }
            if keys[..count].contains(&CTRL_Z) {
                self.suspension.notify_one();
            }
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// False while this process is a background job, which touching the terminal would stop.
pub(super) fn is_ours() -> bool {
    tcgetpgrp(stdin()).ok().is_none_or(|foreground| foreground == getpgrp())
}
