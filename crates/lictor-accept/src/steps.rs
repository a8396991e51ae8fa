//! What each sentence of the features means. Any When may also stand as a Given.

mod acceptance;
pub(crate) mod agent_loop;
mod answers;
mod approval_links;
mod authoring;
mod calls;
mod commands;
mod configuration;
pub(crate) mod console;
mod decisions;
mod doors;
mod downloads;
mod evaluators;
mod evidence;
mod files;
mod hosts;
mod issuers;
mod journal;
mod listings;
mod mandates;
mod mcp;
pub(crate) mod models;
mod notifications;
mod own_host;
pub(crate) mod proxy;
pub(crate) mod purchasing;
mod questions;
pub(crate) mod runs;
mod sandbox;
mod secrets;
mod services;
mod sign_ins;
mod tampering;
mod triggers;
mod upstreams;

pub(crate) use self::mandates::Holders;
