//! Files in one directory tree, as a service that Lictor can guard.
//!
//! A request is first *planned*: its paths are resolved to real ones, checked against the
//! workspace's protections, and pinned as handles. The rules judge the plan, and the operation then
//! runs on the plan's handles, never on the caller's spelling.
//!
//! This crate is a part of `lictor` and offers no API of its own: use what `lictor` re-exports.
//!
//! ```
//! use lictor_fs::{FileRequest, FileResponse, Workspace};
//! use tower::ServiceExt;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), lictor_core::BoxError> {
//! # let root = tempfile::tempdir()?;
//! let files = Workspace::open(&root)?.protect("host.toml");
//!
//! files.clone().oneshot(FileRequest::write("notes/today.md", "Ship it.")).await?;
//! let response = files.clone().oneshot(FileRequest::read("notes/today.md")).await?;
//! assert!(matches!(response, FileResponse::Read(page) if page.content == "Ship it."));
//! assert!(files.oneshot(FileRequest::read("host.toml")).await.is_err());
//! # Ok(())
//! # }
//! ```

mod disk;
mod failure;
mod guard;
mod ops;
mod path;
mod plan;
mod request;
mod response;
mod stop;
mod workspace;

pub use guard::{Files, judge_path};
pub use request::{FileOperation, FileRequest};
pub use response::{
    DirEntry, Encoding, FileKind, FilePage, FileResponse, Listing, SearchMatch, SearchResults,
};
pub use workspace::Workspace;
