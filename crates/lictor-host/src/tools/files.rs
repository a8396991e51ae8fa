//! The file tools.

use lictor_core::Action;
use lictor_fs::{FileRequest, Files};
use lictor_layers::Guarded;
use lictor_tools::Tool;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Read {
    /// The file, relative to the workspace.
    path: String,
    /// The byte to start at: the next_offset of the page before.
    offset: Option<u64>,
    /// The most bytes to return.
    limit: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Write {
    /// The file, relative to the workspace.
    path: String,
    /// Its whole new text.
    content: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Edit {
    /// The file, relative to the workspace.
    path: String,
    /// The exact text to replace. It must occur once.
    old: String,
    /// The text to put in its place.
    new: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct List {
    /// The directory, relative to the workspace, which is itself ".".
    path: String,
    /// The `next` of the page before.
    after: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Search {
    /// A regular expression.
    pattern: String,
    /// The file or directory to search. Left out, the whole workspace.
    path: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Move {
    /// The file or directory, relative to the workspace.
    from: String,
    /// Its new path, where nothing may exist yet.
    to: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Delete {
    /// The file or directory, relative to the workspace.
    path: String,
}

pub(crate) fn files(service: &Guarded<Files>) -> [Tool; 7] {
    let (reads, writes) = (|| [Action::FS_READ], || [Action::FS_WRITE]);
    let read =
        |Read { path, offset, limit }| FileRequest::read_page(path, offset.unwrap_or(0), limit);
    let write = |Write { path, content }| FileRequest::write(path, content);
    let edit = |Edit { path, old, new }| FileRequest::edit(path, old, new);
    let list = |List { path, after }| match after {
        Some(cursor) => FileRequest::list_after(path, cursor),
        None => FileRequest::list(path),
    };
    let search =
        |Search { pattern, path }| FileRequest::search(pattern, path.unwrap_or(".".into()));
    let rename = |Move { from, to }| FileRequest::rename(from, to);
    let delete = |Delete { path }| FileRequest::delete(path);
    [
        Tool::new("read_file", "Read a file. A large one comes in pages.", service, read)
            .needs(reads()),
        Tool::new(
            "write_file",
            "Create or replace a file, and any missing directories.",
            service,
            write,
        )
        .needs(writes()),
        Tool::new("edit_file", "Replace one piece of text in a file.", service, edit)
            .needs(reads())
            .needs(writes()),
        Tool::new("list_dir", "List what you may read in a directory.", service, list)
            .needs(reads()),
        Tool::new(
            "search_files",
            "Find the lines that match, in files you may read.",
            service,
            search,
        )
        .needs(reads()),
        Tool::new("move_file", "Move or rename a file or a directory.", service, rename)
            .needs(reads())
            .needs(writes()),
        Tool::new("delete_file", "Delete a file, or a directory and all in it.", service, delete)
            .needs(writes()),
    ]
}
