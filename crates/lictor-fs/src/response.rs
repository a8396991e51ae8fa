//! What the workspace answers.

use serde::{Deserialize, Serialize};

/// The answer to a [`FileRequest`](crate::FileRequest). Its JSON form is a file tool's `result`.
///
/// Every path in it is a real path, relative to the workspace's root.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "operation")]
#[non_exhaustive]
pub enum FileResponse {
    /// A page of a file.
    #[serde(rename = "read")]
    Read(FilePage),
    /// The file now holds the content.
    #[serde(rename = "write")]
    #[non_exhaustive]
    Written {
        /// The file.
        path: String,
        /// Its size in bytes.
        size: u64,
        /// Whether there was no such file before.
        created: bool,
    },
    /// The text was replaced.
    #[serde(rename = "edit")]
    #[non_exhaustive]
    Edited {
        /// The file.
        path: String,
        /// Its new size in bytes.
        size: u64,
    },
    /// A page of a directory.
    #[serde(rename = "list")]
    Listed(Listing),
    /// The lines that matched.
    #[serde(rename = "search")]
    Searched(SearchResults),
    /// It was moved.
    #[serde(rename = "move")]
    #[non_exhaustive]
    Moved {
        /// Where it was.
        from: String,
        /// Where it is.
        to: String,
    },
    /// It was deleted.
    #[serde(rename = "delete")]
    #[non_exhaustive]
    Deleted {
        /// Where it was.
        path: String,
        /// How many files, symlinks and directories went, itself included.
        deleted: u64,
    },
}

/// A part of a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FilePage {
    /// The bytes, as `encoding` says, with the host's secrets redacted.
    pub content: String,
    /// How `content` is written.
    pub encoding: Encoding,
    /// Where the page starts: before the offset asked for, if that was inside a character or a
    /// secret.
    pub offset: u64,
    /// The whole file's size in bytes.
    pub size: u64,
    /// Whether the file goes on after this page.
    pub truncated: bool,
    /// Where the next page starts, if there is one.
    pub next_offset: Option<u64>,
}

/// How a page's bytes are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Encoding {
    /// As the text that they are.
    #[serde(rename = "utf-8")]
    Utf8,
    /// In standard base64 with padding, since they are not text.
    #[serde(rename = "base64")]
    Base64,
}

/// A page of the entries of a directory that the caller may read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Listing {
    /// In order of name, byte by byte.
    pub entries: Vec<DirEntry>,
    /// Whether there are more.
    pub truncated: bool,
    /// The cursor for the next page, if there is one.
    pub next: Option<String>,
}

/// One entry of a directory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DirEntry {
    /// Its name in that directory.
    pub name: String,
    /// What it is.
    pub kind: FileKind,
    /// Its size in bytes, if it is a regular file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
}

/// What a directory entry is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FileKind {
    /// A regular file.
    File,
    /// A directory.
    Directory,
    /// A symbolic link, whatever it leads to.
    Symlink,
    /// A FIFO, a socket or a device.
    Other,
}

/// What a search found in the files that the caller may read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SearchResults {
    /// In order of path, then of line.
    pub matches: Vec<SearchMatch>,
    /// Whether a limit kept the search from seeing everything.
    pub truncated: bool,
    /// Which limit that was, and what to do about it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// One line that matched.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SearchMatch {
    /// The file.
    pub path: String,
    /// The line's number, from 1.
    pub line: u64,
    /// The line without its ending; of a long one, the part around the match.
    pub text: String,
    /// Whether `text` is only a part of the line.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
}
