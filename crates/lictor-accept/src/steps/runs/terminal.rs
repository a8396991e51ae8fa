//! The terminal at which an operator starts a run.

use std::fs::File;
use std::io::Write;
use std::os::fd::OwnedFd;
use std::process::Stdio;

use cucumber::{then, when};
use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::Signal;
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcgetattr, tcsetwinsize};

use crate::world::World;

pub(super) struct Terminal {
    master: File,
    slave: Option<OwnedFd>,
    first_modes: String,
}

impl Terminal {
    pub(super) fn open() -> Self {
        let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        fcntl_setfd(&master, FdFlags::CLOEXEC).unwrap();
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let slave = rustix::fs::open(ptsname(&master, Vec::new()).unwrap(), flags, Mode::empty());
        let (master, slave) = (File::from(master), Some(slave.unwrap()));
        let terminal = Self { first_modes: modes(&master), master, slave };
        terminal.resize(24, 80);
        terminal
    }

    pub(super) fn stream(&self) -> Stdio {
        self.slave.as_ref().unwrap().try_clone().unwrap().into()
    }

    pub(super) fn screen(&self) -> File {
        self.master.try_clone().unwrap()
    }

    /// The screen can then be read to its end.
    pub(super) fn let_go(&mut self) {
        self.slave = None;
    }

    fn resize(&self, ws_row: u16, ws_col: u16) {
        tcsetwinsize(&self.master, Winsize { ws_row, ws_col, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
    }
}

fn modes(terminal: &File) -> String {
    format!("{:?}", tcgetattr(terminal).unwrap())
}

fn terminal(world: &World) -> &Terminal {
    world.run.terminal.as_ref().expect("the run has no terminal")
}

#[when(regex = r#"^the operator types (?:Ctrl-(.)|"(.+)")$"#)]
fn types(world: &mut World, control: String, line: String) {
    let keys = control.bytes().next().map_or(format!("{line}\r").into(), |key| vec![key & 0x1f]);
    (&terminal(world).master).write_all(&keys).unwrap();
}

/// The kernel would send the signal, if this were the run's controlling terminal.
#[when(expr = "the operator's terminal becomes {int} rows by {int} columns")]
fn is_resized(world: &mut World, rows: u16, columns: u16) {
    terminal(world).resize(rows, columns);
    world.run.signal(Signal::WINCH);
}

#[then("the operator's terminal is as it was")]
fn is_restored(world: &mut World) {
    let Terminal { master, first_modes, .. } = terminal(world);
    assert_eq!(modes(master), *first_modes);
}
