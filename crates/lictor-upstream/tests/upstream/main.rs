//! Upstreams as real child processes and loopback servers, behind a real kernel.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "tests set up servers")]
#![allow(clippy::unwrap_used, clippy::panic, reason = "tests")]

mod approvals;
mod faults;
mod fixture;
mod http;
mod processes;
mod questions;
mod relaying;
mod support;
