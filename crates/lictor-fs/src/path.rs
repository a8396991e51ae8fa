//! From a caller's spelling to a real path that is inside the workspace, unprotected, and pinned.
//!
//! [`trace`] only works out a name, and nothing rests on its answer staying true. [`Place`] then
//! opens that name from the root's handle without following any symlink, so what it holds is what
//! the name says, or nothing.

mod place;
mod protection;
mod spelling;
mod trace;

pub(crate) use place::{Pin, Place};
pub(crate) use protection::{Access, Protected, Shield};
pub(crate) use spelling::{MOST_DEPTH, child, resource};
pub(crate) use trace::{Last, trace};
