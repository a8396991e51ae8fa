//! The MCP door of the real binary: both generations of HTTP, connector addresses, standard streams.
#![allow(
    clippy::disallowed_methods,
    clippy::disallowed_types,
    clippy::expect_used,
    clippy::panic,
    clippy::unwrap_used,
    reason = "tests"
)]

mod admission;
mod calls;
mod client;
mod connectors;
mod piped;
mod questions;
mod relaying;
mod shop;
mod site;
