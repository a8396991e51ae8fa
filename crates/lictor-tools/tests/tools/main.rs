//! The tool table, over a sample capability and the real store.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, reason = "tests")]

mod approved;
mod books;
mod dispatch;
mod own_calls;
mod post;
mod questions;
mod support;
mod table;
