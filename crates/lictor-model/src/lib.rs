//! Language models as a guarded service.
//!
//! This crate is a part of `lictor` and offers no API of its own.
