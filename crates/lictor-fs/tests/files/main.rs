//! The file capability on real temporary files, behind the real kernel and the SQLite store.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "tests arrange real files")]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, missing_docs, reason = "tests")]

mod approvals;
mod editing;
mod listing;
mod paths;
mod protection;
mod races;
mod reading;
mod searching;
mod secrets;
mod site;
mod trees;
mod writing;
