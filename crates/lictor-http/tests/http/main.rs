//! The client, raw and guarded, with the real kernel and store, against mocks on loopback.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "the tests' own mocks")]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, missing_docs, reason = "tests")]

mod addresses;
mod credentials;
mod effects;
mod fetch;
mod host;
mod judging;
mod mock;
mod redirects;
mod relaying;
mod scrubbing;
mod streams;
mod transport;
