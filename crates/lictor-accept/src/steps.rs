//! What each sentence of the features means. Any When may also stand as a Given.
#![allow(unexpected_cfgs, reason = "the step macros name systems that this compiler does not know")]

mod answers;
mod calls;
mod commands;
mod configuration;
mod decisions;
mod doors;
mod files;
mod hosts;
mod journal;
mod own_host;
mod secrets;
mod services;
mod tampering;
