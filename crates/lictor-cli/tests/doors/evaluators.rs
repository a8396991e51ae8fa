//! The evaluators and the scorers, from a configuration file to a verdict, really confined.
#![cfg(target_os = "linux")]

mod cases;
mod command;
mod loading;
mod model;
mod scores;
mod site;
mod snapshot;
