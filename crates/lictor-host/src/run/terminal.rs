//! Stands a terminal of our own in for the operator's, which the command never holds: with that
//! it could read what is typed for other programs.

mod keyboard;

use std::fs::File;
use std::future::pending;
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Arc;

use lictor_sandbox::{Stdio, Stream};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{FileType, Mode, OFlags, fstat};
use rustix::io::{Errno, FdFlags, fcntl_setfd};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::stdio::{stderr, stdin, stdout};
use rustix::termios::{
    LocalModes, OptionalActions, OutputModes, isatty, tcgetattr, tcgetwinsize, tcsetattr,
    tcsetwinsize,
};
use tokio::sync::oneshot;

use self::keyboard::Keyboard;
use super::voice::Voice;

/// Does nothing if no standard stream is a terminal. Dropping it restores the operator's.
#[derive(Default)]
pub(super) struct Terminal {
    /// The master of ours, and the operator's.
    ends: Option<(Arc<File>, BorrowedFd<'static>)>,
    keyboard: Option<Arc<Keyboard>>,
    shown: Option<oneshot::Receiver<()>>,
}

impl Terminal {
    /// Gives the command's streams too. Those that are no terminal are this process's own.
    pub(super) fn open(voice: &Voice) -> io::Result<(Self, Stdio)> {
        let Some(screen) = [stdout(), stderr(), stdin()].into_iter().find(|one| isatty(one)) else {
            let [stdin, stdout, stderr] = [Stream::Inherit, Stream::Inherit, Stream::Inherit];
            return Ok((Self::default(), Stdio::Streams { stdin, stdout, stderr }));
        };
        let (master, slave) = pseudo_terminal()?;
        // In a pipeline other programs use the terminal too, so it is left as it is.
        let kind = FileType::from_raw_mode(fstat(stdout())?.st_mode);
        let is_taken = isatty(stdin()) && !kind.is_fifo() && !kind.is_socket();
        // While another program has the operator's terminal, its modes are no model for ours.
        let model = if is_taken && keyboard::is_ours() { stdin() } else { slave.as_fd() };
        let mut modes = tcgetattr(model)?;
        if !is_taken {
            modes.output_modes.remove(OutputModes::OPOST);
            modes.local_modes.remove(LocalModes::ECHO);
        }
        tcsetattr(&slave, OptionalActions::Now, &modes)?;

        let stream = |own| match isatty(own) {
            true => slave.try_clone().map(Stream::Fd),
            false => Ok(Stream::Inherit),
        };
        let (stdout, stderr) = (stream(stdout())?, stream(stderr())?);
        let keyboard = isatty(stdin()).then(|| Arc::new(Keyboard::new(is_taken, voice.clone())));
        let stdio = match keyboard {
            Some(_) => Stdio::Keyboard { terminal: slave, stdout, stderr },
            None => Stdio::Streams { stdin: Stream::Inherit, stdout, stderr },
        };
        let terminal =
            Self { ends: Some((Arc::new(master.into()), screen)), keyboard, shown: None };
        terminal.resize();
        Ok((terminal, stdio))
    }

    /// Starts to copy keys in and text out.
    pub(super) fn relay(&mut self) -> io::Result<()> {
        let Some((master, screen)) = self.ends.clone() else { return Ok(()) };
        if let Some(keyboard) = self.keyboard.clone() {
            let master = Arc::clone(&master);
            keyboard.take();
            std::thread::Builder::new().spawn(move || keyboard.relay(&master))?;
        }
        let (done, shown) = oneshot::channel::<()>();
        std::thread::Builder::new().spawn(move || {
            show(&master, screen);
            drop(done);
        })?;
        self.shown = Some(shown);
        Ok(())
    }

    pub(super) fn resize(&self) {
        if let Some((master, screen)) = &self.ends {
            let _ = tcgetwinsize(screen).and_then(|size| tcsetwinsize(master, size));
        }
    }

    pub(super) fn has_keyboard(&self) -> bool {
        self.keyboard.is_some()
    }

    /// Completes when Ctrl-Z has been passed on.
    pub(super) async fn suspension_typed(&self) {
        match &self.keyboard {
            Some(keyboard) => keyboard.suspension.notified().await,
            None => pending().await,
        }
    }

    /// Completes once the command has closed its terminal, and all that it wrote is shown.
    pub(super) async fn drained(&mut self) {
        if let Some(shown) = self.shown.take() {
            drop(shown.await);
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.keyboard.iter().for_each(|keyboard| keyboard.give_back());
    }
}

fn pseudo_terminal() -> io::Result<(OwnedFd, OwnedFd)> {
    let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    fcntl_setfd(&master, FdFlags::CLOEXEC)?;
    grantpt(&master)?;
    unlockpt(&master)?;
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let slave = rustix::fs::open(ptsname(&master, Vec::new())?, flags, Mode::empty())?;
    Ok((master, slave))
}

/// Reads on even if the screen has gone, so that the command never blocks on it.
fn show(mut master: &File, screen: BorrowedFd<'_>) {
    let mut buffer = [0; 16 << 10];
    loop {
        let mut text = match master.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Ok(0) | Err(_) => return,
            Ok(count) => &buffer[..count],
        };
        while !text.is_empty() {
            match rustix::io::write(screen, text) {
                Ok(count) => text = &text[count..],
                // Another program may have left the terminal non-blocking.
                Err(Errno::AGAIN | Errno::INTR) => {
                    let _ = poll(&mut [PollFd::new(&screen, PollFlags::OUT)], None);
                }
                Err(_) => break,
            }
        }
    }
}
