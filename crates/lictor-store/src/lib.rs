//! The stores. `books` holds what each change means, once; a store supplies tables and commits.
//!
//! This crate is a part of `lictor` and offers no API of its own: use what `lictor` re-exports.

mod books;
pub mod sqlite;
