//! A real path, held by a handle on its directory.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
use lictor_core::{Failure, Refusal, RefusalCode, sabotage};

use super::{Access, Last, Shield, spelling, trace};
use crate::FileKind;
use crate::disk::Stat;
use crate::failure::{self, At};
use crate::workspace::Root;

/// Where a caller's path leads, whether or not anything is there.
pub(crate) struct Place {
    pub(crate) root: Arc<Root>,
    /// Absolute, as protections see it.
    pub(crate) real: PathBuf,
    /// Relative, as rules see it.
    pub(crate) resource: String,
    /// An obstacle is kept for later, since only a caller who is permitted may learn of it.
    pin: Result<Pin, Failure>,
}

pub(crate) struct Pin {
    /// The deepest directory on the way that exists.
    pub(crate) dir: Dir,
    /// The names that lead to `dir` from the root, and what each was.
    passed: Vec<(OsString, Stat)>,
    /// The directories between `dir` and `name`, which do not exist.
    pub(crate) missing: Vec<OsString>,
    pub(crate) name: OsString,
    pub(crate) found: Option<Stat>,
}

impl Place {
    /// Refuses a path that is malformed, leads outside, or is protected by its name.
    pub(crate) fn find(
        root: &Arc<Root>,
        shield: &Shield,
        spelled: &str,
        last: Last,
        access: Access,
    ) -> Result<Self, Refusal> {
        spelling::check(spelled)?;
        let mut by_hidden_link = false;
        let traced = trace(&root.path, Path::new(spelled), last, |step| {
            by_hidden_link |= step.is_link && shield.covers(step.path, Access::Read);
        });
        let relative = traced.real.strip_prefix(&root.path).map_err(|_| outside(spelled))?;
        spelling::check_real(relative)?;
        let resource = if sabotage::bypassed("real-path") {
            spelling::lexical(&root.path, spelled)
        } else {
            spelling::resource(relative)
        };
        if by_hidden_link || shield.covers(&traced.real, access) {
            return Err(Shield::refusal(spelled, access));
        }
        let pin = if traced.looped {
            let why = "is a symlink that never arrives anywhere. Delete it, or use another path.";
            Err(failure::new("symlink_loop", &resource, why))
        } else {
            Pin::new(&root.dir, relative).at(&resource)
        };
        let mut passed = pin.iter().flat_map(|pin| &pin.passed);
        if passed.any(|(_, stat)| shield.recognises(stat, access)) {
            return Err(Shield::refusal(spelled, access));
        }
        Ok(Self { root: Arc::clone(root), real: traced.real, resource, pin })
    }

    /// As [`find`](Self::find), for work on contents, which a hard link shares with other names.
    pub(crate) fn find_contents(
        root: &Arc<Root>,
        shield: &Shield,
        spelled: &str,
        access: Access,
    ) -> Result<Self, Refusal> {
        let place = Self::find(root, shield, spelled, Last::Follow, access)?;
        let is_refused = match place.found() {
            Some(stat) => shield.recognises(&stat, access),
            // A file here would stand where a protected path's directory belongs.
            None => access == Access::Write && shield.depends_on(&place.real),
        };
        if is_refused { Err(Shield::refusal(spelled, access)) } else { Ok(place) }
    }

    pub(crate) fn found(&self) -> Option<Stat> {
        self.pin.as_ref().ok()?.found
    }

    pub(crate) fn is_dir(&self) -> bool {
        self.found().is_some_and(|stat| stat.kind == FileKind::Directory)
    }

    /// The resources of the directories that would have to be made, deepest first.
    pub(crate) fn missing_dirs(&self) -> impl Iterator<Item = String> {
        let count = self.pin.as_ref().map_or(0, |pin| pin.missing.len());
        Path::new(&self.resource).ancestors().skip(1).take(count).map(spelling::resource)
    }

    /// The handle, if its directory is still at the path that was judged. Were it not, a change
    /// would land under another name, which nobody has judged.
    pub(crate) fn pin(&self) -> Result<&Pin, Failure> {
        let pin = self.pin.as_ref().map_err(Failure::clone)?;
        self.root.check()?;
        let mut dir = None;
        for (name, stat) in &pin.passed {
            let next = dir.as_ref().unwrap_or(&self.root.dir).open_dir_nofollow(name).ok();
            let next = next.filter(|next| Stat::of_dir(next).is_ok_and(|now| now.id == stat.id));
            dir = Some(next.ok_or_else(|| failure::changed(&self.resource))?);
        }
        Ok(pin)
    }

    /// As [`pin`](Self::pin), for work on something that must have been there when it was judged.
    pub(crate) fn existing(&self) -> Result<(&Pin, Stat), Failure> {
        let pin = self.pin()?;
        Ok((pin, pin.found.ok_or_else(|| failure::not_found(&self.resource))?))
    }

    /// Opens the very directory that was judged.
    pub(crate) fn open_dir(&self) -> Result<Dir, Failure> {
        let (pin, stat) = self.existing()?;
        if stat.kind != FileKind::Directory {
            let why = "is not a directory. Read it, or list the directory that holds it.";
            return Err(failure::new("not_a_directory", &self.resource, why));
        }
        stat.reopen_dir(&pin.dir, &pin.name, &self.resource)
    }
}

impl Pin {
    fn new(root: &Dir, relative: &Path) -> io::Result<Self> {
        let mut names: Vec<OsString> = relative.iter().map(Into::into).collect();
        let name = names.pop().unwrap_or_else(|| ".".into());
        let (mut dir, mut passed) = (root.try_clone()?, Vec::new());
        for (depth, step) in names.iter().enumerate() {
            dir = match dir.open_dir_nofollow(step) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    let missing = names[depth..].to_vec();
                    return Ok(Self { dir, passed, missing, name, found: None });
                }
                opened => opened?,
            };
            passed.push((step.clone(), Stat::of_dir(&dir)?));
        }
        let found = Stat::of_entry(&dir, &name)?;
        Ok(Self { dir, passed, missing: Vec::new(), name, found })
    }
}

fn outside(spelled: &str) -> Refusal {
    let message = format!("{spelled:?} leads outside the workspace. Use a path inside it.");
    Refusal::new(RefusalCode::PermissionDenied, message)
}
