//! The MCP door of the real binary: both generations of HTTP, connector addresses, standard streams.

mod admission;
mod calls;
mod client;
mod connectors;
mod piped;
mod questions;
mod relaying;
mod shop;
mod site;
