//! Copies the workspace, and hashes each file as it is written.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use sha2::{Digest as _, Sha256};

use super::screen::{Screen, Standing};
use super::{Directory, Entry, Kind, Selection, Sight, links};

const DEEPEST: usize = 128;
/// The names that may be looked at, those that are left out included.
const MOST_SEEN: usize = 2_000_000;
/// How often a file is read while something is changing it.
const ATTEMPTS: usize = 3;

pub(super) fn copy(
    root: &dyn Directory,
    into: &Path,
    screen: &Screen<'_>,
    selection: &Selection,
) -> Result<Vec<Entry>, String> {
    let mut walk = Walk { into, screen, selection, entries: Vec::new(), bytes: 0, seen: 0 };
    walk.directory(root, Path::new("")).map_err(|why| why.to_string())?;
    Ok(walk.entries)
}

struct Walk<'a> {
    into: &'a Path,
    screen: &'a Screen<'a>,
    selection: &'a Selection,
    entries: Vec<Entry>,
    bytes: u64,
    seen: usize,
}

impl Walk<'_> {
    fn directory(&mut self, directory: &dyn Directory, path: &Path) -> io::Result<()> {
        let mut names = directory.names(MOST_SEEN - self.seen + 1)?;
        self.seen += names.len();
        if self.seen > MOST_SEEN || path.components().count() > DEEPEST {
            return Err(too_large(format!("{MOST_SEEN} names or {DEEPEST} levels"), None));
        }
        names.sort_unstable();
        for name in names {
            let path = path.join(&name);
            if !self.screen.omits(&path) {
                self.entry(directory, &name, &path).map_err(|why| match why.raw_os_error() {
                    Some(_) => io::Error::other(format!("{path:?} cannot be copied: {why}")),
                    None => why,
                })?;
            }
        }
        Ok(())
    }

    fn entry(&mut self, directory: &dyn Directory, name: &OsStr, path: &Path) -> io::Result<()> {
        let standing = self.screen.standing(path);
        for _ in 0..ATTEMPTS {
            let kind = match if_there(directory.look(name))? {
                Some(Sight::Directory) => {
                    return self.subdirectory(directory, name, path, standing);
                }
                _ if standing == Standing::Denied => return Ok(()),
                None | Some(Sight::Special) => return Ok(()),
                Some(Sight::File { identity, has_other_names }) => {
                    if has_other_names && self.screen.recognises(identity) {
                        return Ok(());
                    }
                    let Some(file) = if_there(directory.open(name))? else { continue };
                    let Some(kind) = self.file(file, identity, path)? else { continue };
                    kind
                }
                Some(Sight::Link(target)) => {
                    let kept = links::target_in_copy(&self.screen.bench.sandbox, path, &target);
                    let Some(target) = kept else { return Ok(()) };
                    std::os::unix::fs::symlink(&target, self.into.join(path))?;
                    Kind::Link(target)
                }
            };
            return self.note(path, kind, standing == Standing::Closed);
        }
        let fix = "stop what is writing it, or list it in `exclude`";
        Err(io::Error::other(format!("{path:?} keeps changing; {fix}")))
    }

    /// A denied directory is kept only for the sake of something in it that is not denied.
    fn subdirectory(
        &mut self,
        parent: &dyn Directory,
        name: &OsStr,
        path: &Path,
        standing: Standing,
    ) -> io::Result<()> {
        let is_denied = standing == Standing::Denied;
        let directory = match if_there(parent.enter(name)) {
            Ok(Some(directory)) => directory,
            Err(why) if !is_denied => return Err(why),
            _ => return Ok(()),
        };
        fs::create_dir(self.into.join(path))?;
        self.note(path, Kind::Directory, false)?;
        let count = self.entries.len();
        self.directory(&*directory, path)?;
        if is_denied && self.entries.len() == count {
            self.entries.pop();
            fs::remove_dir(self.into.join(path))?;
        }
        Ok(())
    }

    /// Nothing, if the file was swapped or changed meanwhile.
    fn file(&mut self, mut file: File, seen: (u64, u64), path: &Path) -> io::Result<Option<Kind>> {
        let before = file.metadata()?;
        if !before.is_file() || (before.dev(), before.ino()) != seen {
            return Ok(None);
        }
        let most = self.selection.most_bytes;
        if before.len() > most - self.bytes {
            return Err(too_large(format!("{most} bytes"), Some("max_size")));
        }
        let (mut copy, mut hash) = (File::create_new(self.into.join(path))?, Sha256::new());
        let (mut source, mut chunk) = ((&mut file).take(before.len()), vec![0; 64 << 10]);
        while let count @ 1.. = source.read(&mut chunk)? {
            copy.write_all(&chunk[..count])?;
            hash.update(&chunk[..count]);
        }
        let state = |found: &Metadata| (found.len(), found.ctime(), found.ctime_nsec());
        if state(&file.metadata()?) != state(&before) {
            return fs::remove_file(self.into.join(path)).map(|()| None);
        }
        let is_executable = before.mode() & 0o111 != 0;
        copy.set_permissions(Permissions::from_mode(if is_executable { 0o755 } else { 0o644 }))?;
        // Or a build tool would take stale products for fresh ones.
        copy.set_modified(before.modified()?)?;
        self.bytes += before.len();
        Ok(Some(Kind::File { contents: <[u8; 32]>::from(hash.finalize()).into(), is_executable }))
    }

    fn note(&mut self, path: &Path, kind: Kind, is_closed: bool) -> io::Result<()> {
        let most = self.selection.most_entries;
        if self.entries.len() >= most {
            return Err(too_large(format!("{most} files"), Some("max_files")));
        }
        self.entries.push(Entry { path: path.into(), is_closed, kind });
        Ok(())
    }
}

fn if_there<T>(found: io::Result<T>) -> io::Result<Option<T>> {
    match found {
        Err(why) if why.kind() == ErrorKind::NotFound => Ok(None),
        found => found.map(Some),
    }
}

fn too_large(limit: String, setting: Option<&str>) -> io::Error {
    let or_raise = setting.map(|setting| format!(", or raise `{setting}`")).unwrap_or_default();
    io::Error::other(format!(
        "the workspace has over {limit}; list what the evaluator does not need in its \
        `exclude`{or_raise}"
    ))
}
