//! Which symbolic links a snapshot keeps. One that led to an evaluator's files would let the work
//! answer with the expected answer itself.

use std::path::{Component, Path, PathBuf};

use lictor_process::Settings;

use crate::evaluator::confined::is_toolchain;

/// The target that the link at `path` has in the copy, if it is kept.
pub(super) fn target_in_copy(sandbox: &Settings, path: &Path, target: &Path) -> Option<PathBuf> {
    let depth = path.components().count() - 1;
    if let Ok(inside) = target.strip_prefix(&sandbox.root) {
        let up = std::iter::repeat_n(Component::ParentDir, depth);
        let target = PathBuf::from_iter(up.chain([Component::CurDir]).chain(inside.components()));
        return stays_inside(&target, depth).then_some(target);
    }
    let is_kept = match target.is_absolute() {
        // As a virtual environment's interpreter is. By name too, since /proc differs inside.
        true => {
            target.is_file()
                && !target.components().any(|part| part == Component::ParentDir)
                && lictor_sandbox::system_paths()
                    .iter()
                    .chain(&sandbox.read)
                    .any(|tree| target.starts_with(tree))
                && is_toolchain(sandbox, target)
        }
        false => stays_inside(target, depth),
    };
    is_kept.then(|| target.into())
}

/// `..` may only come first, where it climbs real directories and not another link's target.
fn stays_inside(target: &Path, depth: usize) -> bool {
    let parts = || target.components().filter(|part| *part != Component::CurDir);
    let climbs = parts().take_while(|part| *part == Component::ParentDir).count();
    climbs <= depth && parts().skip(climbs).all(|part| matches!(part, Component::Normal(_)))
}
