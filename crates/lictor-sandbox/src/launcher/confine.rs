//! What the kernel is told, first for the supervisor and then for the program.

use std::io;
use std::os::fd::OwnedFd;

use landlock::RulesetCreated;
use rustix::process::{
    DumpableBehavior, geteuid, getpid, set_child_subreaper, set_dumpable_behavior,
};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities, set_no_new_privs};

pub(super) use super::attributes::Attributes;
use super::filter::Filter;
use super::scratch::Scratch;
use super::{rules, sys};
use crate::wire::{Kind, Plan};

/// The first version of Landlock that governs connecting to a Unix socket by its path.
const UNIX_SOCKETS: u32 = 9;

/// Makes the supervisor the heir of every orphan, closed to tracing, and no stronger than the
/// program for which it acts.
pub(super) fn supervisor(kind: Kind) -> io::Result<()> {
    rustix::thread::set_name(c"lictor-launcher")?;
    set_child_subreaper(Some(getpid()))?;
    if kind != Kind::Unconfined {
        let none = CapabilitySet::empty();
        set_no_new_privs(true)?;
        set_capabilities(
            None,
            CapabilitySets { effective: none, permitted: none, inheritable: none },
        )?;
    }
    Ok(set_dumpable_behavior(DumpableBehavior::NotDumpable)?)
}

/// Made ready in the supervisor, and entered by its child.
pub(super) struct Confinement {
    ruleset: Option<RulesetCreated>,
    filter: Option<Filter>,
}

impl Confinement {
    pub(super) fn prepare(plan: &Plan, scratch: &Scratch, streams: &[OwnedFd]) -> io::Result<Self> {
        if plan.walls.kind == Kind::Unconfined {
            return Ok(Self { ruleset: None, filter: None });
        }
        let abi = sys::landlock_abi();
        let namespaces = plan.walls.kind == Kind::Namespaces;
        let filter = Filter {
            namespaces,
            unix_sockets: abi >= UNIX_SOCKETS,
            // Read-only mounts keep attributes, except on the devices, which root owns.
            attributes: !namespaces || geteuid().is_root(),
        };
        Ok(Self { ruleset: rules::build(abi, plan, scratch, streams)?, filter: Some(filter) })
    }

    /// Gives the listener on which the supervisor will hear of changes to attributes.
    pub(super) fn enter(&mut self) -> io::Result<Option<OwnedFd>> {
        if let Some(ruleset) = self.ruleset.take() {
            ruleset.restrict_self().map_err(io::Error::other)?;
        }
        let Some(filter) = &self.filter else { return Ok(None) };
        if filter.attributes {
            let code = filter.compile(libc::SECCOMP_RET_USER_NOTIF);
            let listen = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
            for flags in [listen | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, listen] {
                if let Ok(listener) = sys::install_filter(&code, flags) {
                    return Ok(listener);
                }
            }
        }
        // Where a container's manager holds the only listener, no attribute can be changed.
        sys::install_filter(&filter.compile(libc::SECCOMP_RET_ERRNO | libc::EPERM as u32), 0)
    }
}
