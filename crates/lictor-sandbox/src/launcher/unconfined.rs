//! Takes the place of `confine` off Linux, where there is nothing to confine with.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use super::scratch::Scratch;
use crate::wire::{Kind, Plan};

pub(super) fn supervisor(kind: Kind) -> io::Result<()> {
    if kind == Kind::Unconfined { Ok(()) } else { Err(io::ErrorKind::Unsupported.into()) }
}

pub(super) struct Confinement;

impl Confinement {
    pub(super) fn prepare(_: &Plan, _: &Scratch, _: &[OwnedFd]) -> io::Result<Self> {
        Ok(Self)
    }

    pub(super) fn enter(&mut self) -> io::Result<Option<OwnedFd>> {
        Ok(None)
    }
}

/// Never made, since `enter` gives no listener.
pub(super) struct Attributes(OwnedFd);

impl Attributes {
    pub(super) fn new(listener: OwnedFd, _: &Plan, _: &Scratch) -> Self {
        Self(listener)
    }

    pub(super) fn serve(&self) {}
}

impl AsFd for Attributes {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
