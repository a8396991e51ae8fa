//! What callers ask of the workspace.

use std::fmt;
use std::sync::Arc;

use crate::plan::Plan;

/// One operation on files. Paths are relative to the workspace's root, or absolute inside it.
pub struct FileRequest {
    pub(crate) wish: Arc<Wish>,
    /// What was judged, once the guard has described the request.
    pub(crate) plan: Option<Box<Plan>>,
}

/// The request in the caller's own words, from which it can always be planned afresh.
pub(crate) struct Wish {
    pub(crate) path: String,
    pub(crate) verb: Verb,
}

pub(crate) enum Verb {
    Read { offset: u64, limit: Option<u64> },
    Write { content: Vec<u8> },
    Edit { old: String, new: String },
    List { after: Option<String> },
    Search { pattern: String },
    Move { to: String },
    Delete,
}

/// The kind of a [`FileRequest`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FileOperation {
    /// Reads a page of a file.
    Read,
    /// Creates or replaces a file.
    Write,
    /// Replaces one piece of a file.
    Edit,
    /// Lists a directory.
    List,
    /// Finds lines in a file or a tree.
    Search,
    /// Moves a file, a symlink or a tree.
    Move,
    /// Deletes a file, a symlink or a tree.
    Delete,
}

impl FileOperation {
    /// The name that conditions see as `args.operation`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Edit => "edit",
            Self::List => "list",
            Self::Search => "search",
            Self::Move => "move",
            Self::Delete => "delete",
        }
    }
}

impl FileRequest {
    /// Reads a file's first page.
    pub fn read(path: impl Into<String>) -> Self {
        Self::read_page(path, 0, None)
    }

    /// Reads `limit` bytes from `offset`: 256 KiB by default, and never more than 1 MiB.
    pub fn read_page(path: impl Into<String>, offset: u64, limit: Option<u64>) -> Self {
        Self::new(path, Verb::Read { offset, limit })
    }

    /// Creates or replaces a file in one step, and makes any missing directories.
    pub fn write(path: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        Self::new(path, Verb::Write { content: content.into() })
    }

    /// Replaces `old`, which must occur exactly once in the file, with `new`.
    pub fn edit(path: impl Into<String>, old: impl Into<String>, new: impl Into<String>) -> Self {
        Self::new(path, Verb::Edit { old: old.into(), new: new.into() })
    }

    /// Lists a directory's first page of entries, in order of name.
    pub fn list(path: impl Into<String>) -> Self {
        Self::new(path, Verb::List { after: None })
    }

    /// Lists the page that follows `cursor`, an earlier listing's [`next`](crate::Listing::next).
    pub fn list_after(path: impl Into<String>, cursor: impl Into<String>) -> Self {
        Self::new(path, Verb::List { after: Some(cursor.into()) })
    }

    /// Finds the lines that match a regular expression, in a file or under a directory.
    pub fn search(pattern: impl Into<String>, path: impl Into<String>) -> Self {
        Self::new(path, Verb::Search { pattern: pattern.into() })
    }

    /// Moves a file, a symlink or a directory to a path at which there is nothing yet.
    pub fn rename(from: impl Into<String>, to: impl Into<String>) -> Self {
        Self::new(from, Verb::Move { to: to.into() })
    }

    /// Deletes a file, a symlink, or a directory and all under it.
    pub fn delete(path: impl Into<String>) -> Self {
        Self::new(path, Verb::Delete)
    }

    /// What it does.
    pub fn operation(&self) -> FileOperation {
        self.wish.operation()
    }

    /// The path as the caller spelled it; for a move, the source. Base a decision on
    /// [`real_path`](Self::real_path) instead.
    pub fn path(&self) -> &str {
        &self.wish.path
    }

    /// The path that the rules judged. A request that a veto sees always has one.
    pub fn real_path(&self) -> Option<&str> {
        Some(&self.plan.as_ref()?.place.resource)
    }

    /// A move's destination, as the caller spelled it.
    pub fn destination(&self) -> Option<&str> {
        if let Verb::Move { to } = &self.wish.verb { Some(to) } else { None }
    }

    /// The destination that the rules judged. A move that a veto sees always has one.
    pub fn real_destination(&self) -> Option<&str> {
        Some(&self.plan.as_ref()?.destination()?.resource)
    }

    /// What a write puts in the file.
    pub fn content(&self) -> Option<&[u8]> {
        if let Verb::Write { content } = &self.wish.verb { Some(content) } else { None }
    }

    /// An edit's old and new text.
    pub fn replacement(&self) -> Option<(&str, &str)> {
        if let Verb::Edit { old, new } = &self.wish.verb { Some((old, new)) } else { None }
    }

    /// What a search looks for.
    pub fn pattern(&self) -> Option<&str> {
        if let Verb::Search { pattern } = &self.wish.verb { Some(pattern) } else { None }
    }

    fn new(path: impl Into<String>, verb: Verb) -> Self {
        Self { wish: Arc::new(Wish { path: path.into(), verb }), plan: None }
    }
}

impl Wish {
    pub(crate) fn operation(&self) -> FileOperation {
        match self.verb {
            Verb::Read { .. } => FileOperation::Read,
            Verb::Write { .. } => FileOperation::Write,
            Verb::Edit { .. } => FileOperation::Edit,
            Verb::List { .. } => FileOperation::List,
            Verb::Search { .. } => FileOperation::Search,
            Verb::Move { .. } => FileOperation::Move,
            Verb::Delete => FileOperation::Delete,
        }
    }
}

/// A clone is the request as the caller made it: it shares no handle, and has no real path yet.
impl Clone for FileRequest {
    fn clone(&self) -> Self {
        Self { wish: Arc::clone(&self.wish), plan: None }
    }
}

/// Leaves contents out, since they can be large or secret.
impl fmt::Debug for FileRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FileRequest")
            .field("operation", &self.operation())
            .field("path", &self.path())
            .finish_non_exhaustive()
    }
}
