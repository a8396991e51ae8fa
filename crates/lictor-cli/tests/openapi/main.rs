//! The OpenAPI document of the real binary, and whether the binary behaves as it says.
#![allow(
    clippy::disallowed_methods,
    clippy::disallowed_types,
    clippy::expect_used,
    clippy::panic,
    clippy::unwrap_used,
    reason = "tests"
)]

mod document;
mod host;
mod responses;
mod views;
