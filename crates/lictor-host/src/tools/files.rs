//! The file tools.

use lictor_core::{Action, EffectKind};
use lictor_fs::{FileRequest, Files};
use lictor_layers::Guarded;
use lictor_tools::Tool;
use schemars::JsonSchema;
use serde::Deserialize;

const READ: &str = "Read a file. A large one comes in pages.";
const WRITE: &str = "Create or replace a file, and any missing directories.";
const EDIT: &str = "Replace one piece of text in a file.";
const LIST: &str = "List a directory.";
const SEARCH: &str = "Find matching lines in files.";
const MOVE: &str = "Move or rename a file or a directory.";
const DELETE: &str = "Delete a file, or a directory and all in it.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Read {
    /// A path in the workspace.
    path: String,
    /// The last page's next_offset.
    offset: Option<u64>,
    /// The most bytes to return.
    limit: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Write {
    /// A path in the workspace.
    path: String,
    /// Its whole new text.
    content: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Edit {
    /// A path in the workspace.
    path: String,
    /// Exact text that occurs once.
    old: String,
    /// Its replacement.
    new: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct List {
    /// The workspace itself is ".".
    path: String,
    /// The last page's next.
    after: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Search {
    /// A regular expression.
    pattern: String,
    /// Left out, the whole workspace.
    path: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Move {
    /// A path in the workspace.
    from: String,
    /// A path that is not taken.
    to: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Delete {
    /// A path in the workspace.
    path: String,
}

pub(crate) fn files(service: &Guarded<Files>) -> [Tool; 7] {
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
    let reading = |tool: Tool| tool.needs([Action::FS_READ]).effect(EffectKind::Read);
    let writing = |tool: Tool| tool.needs([Action::FS_WRITE]).effect(EffectKind::Irreversible);
    [
        reading(Tool::new("read_file", READ, service, read)),
        writing(Tool::new("write_file", WRITE, service, write)),
        writing(Tool::new("edit_file", EDIT, service, edit).needs([Action::FS_READ])),
        reading(Tool::new("list_dir", LIST, service, list)),
        reading(Tool::new("search_files", SEARCH, service, search)),
        writing(Tool::new("move_file", MOVE, service, rename).needs([Action::FS_READ])),
        writing(Tool::new("delete_file", DELETE, service, delete)),
    ]
}
