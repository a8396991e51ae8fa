//! The contract that every store keeps, and what is particular to each.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "tests use real files")]
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, reason = "tests")]

mod changes;
mod contract;
#[cfg(feature = "postgres")]
mod postgres;
mod sqlite;
mod world;

contract::suite!(on_sqlite, Some(crate::sqlite::Folder::new()));
#[cfg(feature = "postgres")]
contract::suite!(on_postgres, crate::postgres::Schema::new().await);
