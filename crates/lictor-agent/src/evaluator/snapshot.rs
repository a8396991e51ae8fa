//! A private copy of the workspace, and the hash of exactly that copy.
#![allow(clippy::disallowed_methods, reason = "the snapshot's file adapter")]

mod links;
mod scratch;
mod screen;
mod source;
mod walk;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use lictor_core::{Action, Capability, Digest};
use lictor_policy::{Caller, Ceiling, Policy};
use sha2::{Digest as _, Sha256};

pub(crate) use self::scratch::Scratch;
use self::screen::Screen;
pub use self::source::{Directory, OpenDirectory, Sight};
use super::Bench;

/// Paths in the workspace, written as in a file rule.
#[derive(Clone, Debug)]
pub struct Patterns(Ceiling);

impl Patterns {
    /// With no pattern, it matches nothing.
    pub fn parse(patterns: &[String]) -> Result<Self, String> {
        let entries = patterns.iter().map(|pattern| format!("fs:read {pattern}"));
        Ceiling::parse(entries).map(Self).map_err(|error| error.message)
    }

    pub(super) fn matches(&self, path: &str) -> bool {
        self.0.admits(&Capability::new(Action::FS_READ, path))
    }
}

/// What a snapshot may hold.
#[derive(Clone, Debug)]
pub struct Selection {
    /// What is left out, with all that is under it.
    pub exclude: Patterns,
    /// The most bytes.
    pub most_bytes: u64,
    /// The most files, directories and links.
    pub most_entries: usize,
}

pub(crate) struct Snapshot {
    copy: Scratch,
    /// Depth first, with each directory's names in byte order.
    entries: Vec<Entry>,
}

pub(super) struct Entry {
    pub(super) path: PathBuf,
    /// Whether the agent may not read it.
    pub(super) is_closed: bool,
    kind: Kind,
}

enum Kind {
    Directory,
    File { contents: Digest, is_executable: bool },
    Link(PathBuf),
}

impl Entry {
    pub(super) fn is_directory(&self) -> bool {
        matches!(self.kind, Kind::Directory)
    }
}

impl Snapshot {
    /// It blocks.
    pub(super) fn take(
        bench: &Bench,
        selection: &Selection,
        policy: &Policy,
        caller: &Caller,
    ) -> Result<Self, String> {
        let root = (bench.open)(&bench.sandbox.root)
            .map_err(|why| format!("the workspace cannot be opened: {why}"))?;
        let copy = Scratch::make(&bench.scratch)?;
        let screen = Screen::new(bench, &selection.exclude, policy, caller);
        let entries = walk::copy(&*root, copy.path(), &screen, selection)?;
        Ok(Self { copy, entries })
    }

    pub(super) fn root(&self) -> &Path {
        self.copy.path()
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter()
    }

    pub(super) fn has_closed_files(&self) -> bool {
        self.entries().any(|entry| entry.is_closed)
    }

    /// docs/evaluators.md defines it, and stored verdicts rely on that.
    pub(super) fn hash(&self) -> Digest {
        let mut hash = Sha256::new_with_prefix("lictor-snapshot-1\0");
        for Entry { path, kind, .. } in &self.entries {
            let (letter, contents) = match kind {
                Kind::Directory => ('d', Digest::of("")),
                Kind::File { contents, is_executable: false } => ('f', *contents),
                Kind::File { contents, is_executable: true } => ('x', *contents),
                Kind::Link(target) => ('l', Digest::of(target.as_os_str().as_encoded_bytes())),
            };
            hash.update(format!("{letter} {contents} "));
            hash.update(path.as_os_str().as_encoded_bytes());
            hash.update([0]);
        }
        <[u8; 32]>::from(hash.finalize()).into()
    }

    /// Another copy, of a snapshot in which nothing has run. It blocks.
    pub(super) fn duplicate(&self, place: &Path) -> Result<Scratch, String> {
        let twin = Scratch::make(place)?;
        let copy = |Entry { path, kind, .. }: &Entry| -> io::Result<()> {
            let (from, to) = (self.root().join(path), twin.path().join(path));
            match kind {
                Kind::Directory => fs::create_dir(to),
                Kind::Link(target) => std::os::unix::fs::symlink(target, to),
                Kind::File { .. } => {
                    fs::copy(&from, &to)?;
                    File::open(to)?.set_modified(from.metadata()?.modified()?)
                }
            }
        };
        let copied = self.entries().try_for_each(copy);
        copied.map_err(|why| format!("the snapshot cannot be copied: {why}"))?;
        Ok(twin)
    }

    /// A file's text, which stops soon after `most` bytes. Nothing, if it is not text. It blocks.
    pub(super) fn text(&self, entry: &Entry, most: usize) -> Result<Option<String>, String> {
        let Kind::File { .. } = entry.kind else { return Ok(None) };
        let mut bytes = Vec::new();
        File::open(self.root().join(&entry.path))
            .and_then(|file| file.take(most as u64 + 1).read_to_end(&mut bytes))
            .map_err(|why| format!("the snapshot cannot be read: {why}"))?;
        // Interpreters pass over a stray NUL, so one of those must not hide a file from a judge.
        let is_text = bytes.iter().filter(|byte| matches!(byte, ..9 | 14..32)).count() * 20
            <= bytes.len()
            || str::from_utf8(&bytes).is_ok();
        Ok(is_text.then(|| String::from_utf8_lossy(&bytes).into_owned()))
    }
}
