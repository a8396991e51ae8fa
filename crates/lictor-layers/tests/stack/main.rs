//! The whole stack, around a sample capability and on the real store.
//!
//! Most tests pause Tokio's clock, so their waits take no time and do not depend on the machine.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "tests use real files")]
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, reason = "tests")]

mod approvals;
mod children;
mod effects;
mod failing_store;
mod grants;
mod quorums;
mod rechecks;
mod refusals;
mod secrets;
mod streams;
mod support;
mod telemetry;
mod withdrawal;
