//! The evaluators and the scorers, from a configuration file to a verdict, really confined.
#![cfg(test)]
#![cfg(target_os = "linux")]
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "tests use real files")]

mod cases;
mod command;
mod loading;
mod model;
mod scores;
mod site;
mod snapshot;
