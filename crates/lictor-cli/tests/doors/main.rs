//! The real binary's doors, in more detail than the specification goes into.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "tests")]
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, reason = "tests")]

mod evaluators;
mod mcp;
mod openapi;
mod proxy;
