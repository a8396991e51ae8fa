//! The journal's format: records, the chain that links them, and its verification.

mod payload;
mod record;
mod verify;

pub use payload::Payload;
pub use record::{Entry, Kind, Line, Movement, Record};
pub use verify::{BrokenChain, Verified, Verifier};
