//! Upstream MCP servers as a guarded capability: their tools, prompts and resources.
//!
//! This crate is a part of `lictor` and offers no API of its own: use what `lictor` re-exports.

mod catalog;
mod connection;
mod lenience;
mod names;
mod relay;
mod roster;
mod setback;
mod settings;
mod table;
mod template;
mod upstream;
mod upstreams;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use setback::relayed_error;
pub use settings::{Launch, Transport, UpstreamSettings, Variable};
pub use upstreams::Upstreams;

/// Nothing here is left half-changed by a panic, so a poisoned lock is as good as any.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
