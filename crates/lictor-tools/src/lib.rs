//! The tool table that stands behind every door, the reply that it gives, and the running of
//! approved calls.
//!
//! This crate is a part of `lictor` and offers no API of its own: use what `lictor` re-exports.

mod approved;
mod arguments;
mod attend;
mod calls;
mod dispatch;
mod own_calls;
mod reply;
mod table;

pub use approved::run_approved;
pub use calls::{CallSummary, Calls};
pub use dispatch::{Invocation, LONGEST_WAIT};
pub use reply::{Reply, Status};
pub use table::{Listing, Tool, Tools};
