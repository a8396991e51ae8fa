//! A linked git worktree, whose `.git` is a file that points into another repository.
//!
//! An agent may be able to write that file, so it proves nothing. What does is the repository's own
//! record of the worktree, which points back and lies outside the workspace.

use std::path::{Path, PathBuf};

use lictor_core::{Refusal, sabotage};
use lictor_sandbox::Access;

use super::walk::{Standing, Walk};
use crate::disk;

/// What a commit changes. The settings and the hooks are not among it, since they run outside too.
const WRITTEN: [&str; 6] = ["objects", "refs", "logs", "reftable", "lfs", "rr-cache"];
const READ: [&str; 3] = ["hooks", "info", "worktrees"];

/// Opens the repository as the rules would if it stood at `.git`.
pub(super) fn open(walk: &mut Walk<'_>, root: &Path, at_root: &Standing) -> Result<(), Refusal> {
    let Some((repository, record)) = find(root) else { return Ok(()) };
    if walk.snapshot.access(&repository) == Access::Write {
        return Ok(());
    }
    let at_git = at_root.at(".git");
    walk.tree(&repository, &at_git, Access::Read)?;
    // A bare repository may hold other worktrees, which are no part of this one.
    for (name, kind) in disk::entries(&repository).into_iter().flatten().flatten() {
        let is_gits = WRITTEN.iter().chain(&READ).any(|known| name == *known);
        let path = repository.join(name);
        let holds_files = root.starts_with(&repository) || disk::kind(&path.join(".git")).is_some();
        if kind.is_dir() && !is_gits && holds_files {
            walk.snapshot.limit(&path, Access::Hidden);
        }
    }
    let written = WRITTEN.map(|name| repository.join(name)).into_iter().chain([record]);
    for path in written.filter(|path| disk::is_directory(path)) {
        let names = path.strip_prefix(&repository).into_iter().flatten();
        let there = names.fold(at_root.at(".git"), |at, name| at.at(&name.to_string_lossy()));
        walk.tree(&path, &there, Access::Write)?;
    }
    Ok(())
}

/// The repository, and its record of this worktree.
fn find(root: &Path) -> Option<(PathBuf, PathBuf)> {
    let pointer = root.join(".git");
    let record = disk::real(&root.join(disk::line(&pointer)?.strip_prefix("gitdir: ")?));
    let repository = record.parent().filter(|all| all.ends_with("worktrees"))?.parent()?;
    let back = disk::in_real_directory(&record.join(disk::line(&record.join("gitdir"))?));
    let is_linked = (back == pointer || sabotage::bypassed("worktree-link"))
        && !record.starts_with(root)
        && disk::is_directory(&repository.join("objects"))
        && disk::kind(&repository.join("HEAD")).is_some();
    is_linked.then(|| (repository.to_owned(), record.clone()))
}
