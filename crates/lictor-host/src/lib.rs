//! Lictor's reference host: configuration, composition and doors. A part of the lictor crate, with no API of its own.


pub mod config;
pub mod identity;
pub mod telemetry;
