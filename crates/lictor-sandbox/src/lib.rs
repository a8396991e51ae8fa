//! Starts a program confined to what it was given.
//!
//! This crate is a part of `lictor` and offers no API of its own.
