//! Unattended work: the agent loop, its evaluators, and what starts it.
//!
//! This crate is a part of `lictor` and offers no API of its own.

pub mod evaluator;
