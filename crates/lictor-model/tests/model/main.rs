//! The guarded seats, with the real kernel and store, against a provider on loopback.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "the tests' own mocks")]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, missing_docs, reason = "tests")]

mod holds;
mod keys;
mod outcomes;
mod rig;
mod usage;
