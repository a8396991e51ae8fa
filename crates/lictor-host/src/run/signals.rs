//! Passes this process's signals on to the command, and ends one that will not stop.

use std::future::poll_fn;
use std::path::Path;
use std::task::Poll;
use std::time::Duration;

use lictor_core::Error;
use lictor_process::{Output, Running};
use lictor_sandbox::Signal;
use tokio::signal::unix::{self, SignalKind};
use tokio::time::{Instant, sleep_until};

use super::terminal::Terminal;
use super::voice::Voice;
use crate::HostError;
use crate::config::disk;

/// How long a command has to stop by itself, before its whole tree gets TERM and then KILL.
const PATIENCE: Duration = Duration::from_secs(5);
/// The request to stop at which that happens at once. Some supervisors send each one twice.
const INSISTENCE: u32 = 3;
/// Time for a program to suspend itself after Ctrl-Z, before it is woken.
const NAP: Duration = Duration::from_millis(300);

const STOPS: [Signal; 4] = [Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT];
const OTHERS: [Signal; 5] = [Signal::USR1, Signal::USR2, Signal::WINCH, Signal::TSTP, Signal::XFSZ];

pub(super) struct Signals(Vec<(Signal, unix::Signal)>);

impl Signals {
    pub(super) fn catch() -> Result<Self, HostError> {
        let is_wanted = |signal: &Signal| *signal != Signal::HUP || !is_under_nohup();
        let catch =
            |signal: Signal| Ok((signal, unix::signal(SignalKind::from_raw(signal.as_raw()))?));
        let caught: std::io::Result<_> =
            STOPS.into_iter().chain(OTHERS).filter(is_wanted).map(catch).collect();
        caught.map(Self).map_err(|why| HostError::System(format!("cannot catch signals: {why}")))
    }

    /// Relays signals and the terminal until the command has ended and all that it wrote is shown.
    pub(super) async fn attend(
        &mut self,
        running: &Running,
        mut terminal: Terminal,
        voice: &Voice,
    ) -> Result<Output, Error> {
        if let Err(error) = terminal.relay() {
            voice.say(format!("cannot relay the terminal: {error}"));
            running.cancel();
        }
        let (mut requests, mut end_at, mut wake_at) = (0, None, None);
        let outcome = loop {
            let signal = tokio::select! {
                outcome = running.wait() => break outcome,
                signal = self.next() => signal,
                () = terminal.suspension_typed() => {
                    wake_at = Some(Instant::now() + NAP);
                    continue;
                }
                () = alarm(&mut wake_at) => Signal::CONT,
                () = alarm(&mut end_at) => {
                    voice.say("the command has not stopped, so it is being ended");
                    running.cancel();
                    continue;
                }
            };
            match signal {
                // Caught only so that passing a file-size limit is an error and not a death.
                Signal::XFSZ => continue,
                // Stopped, this process could hold the store's lock, and could withdraw nothing.
                Signal::TSTP => {
                    voice.say("a run cannot be suspended");
                    if terminal.has_keyboard() {
                        // The rest of its pipeline has stopped, and the shell would wait for ever.
                        let _ = rustix::process::kill_current_process_group(Signal::CONT);
                    }
                    continue;
                }
                Signal::WINCH => terminal.resize(),
                _ => {}
            }
            running.signal(signal);
            if STOPS.contains(&signal) {
                requests += 1;
                // A person's Ctrl-C may only be meant to interrupt, and they can press it again.
                let is_typed =
                    terminal.has_keyboard() && [Signal::INT, Signal::QUIT].contains(&signal);
                if requests >= INSISTENCE {
                    end_at = Some(Instant::now());
                } else if !is_typed {
                    end_at.get_or_insert(Instant::now() + PATIENCE);
                }
            }
        };
        tokio::select! {
            () = terminal.drained() => {}
            () = self.impatience() => {}
        }
        outcome
    }

    /// Completes at the next request to stop.
    pub(super) async fn impatience(&mut self) {
        while !STOPS.contains(&self.next().await) {}
    }

    async fn next(&mut self) -> Signal {
        poll_fn(|cx| {
            let mut all = self.0.iter_mut();
            let got =
                all.find_map(|(signal, stream)| stream.poll_recv(cx).is_ready().then_some(*signal));
            got.map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }
}

/// Completes once, at the time that is set.
async fn alarm(time: &mut Option<Instant>) {
    match *time {
        Some(at) => sleep_until(at).await,
        None => std::future::pending().await,
    }
    *time = None;
}

/// Whether this process was started with SIGHUP ignored. Only Linux tells.
fn is_under_nohup() -> bool {
    let status = disk::read(Path::new("/proc/self/status")).unwrap_or_default();
    let status = String::from_utf8_lossy(&status);
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (Signal::HUP.as_raw() - 1) & 1 == 1)
}
