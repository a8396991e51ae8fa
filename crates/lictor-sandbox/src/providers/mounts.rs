//! The file system that bubblewrap is asked to build.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::layout::{Entry, Layout};
use crate::wire::{Kind, Walls};
use crate::{Access, Error, GivenFile, Spec, Stdio, View, launcher};

const HOSTS: &str = "127.0.0.1 localhost\n::1 localhost\n";

pub(super) struct Mounts {
    pub(super) arguments: Vec<OsString>,
    pub(super) walls: Walls,
    /// Stands in for an `/etc/hosts` that does not name `localhost`.
    pub(super) hosts: Option<GivenFile>,
}

impl Mounts {
    pub(super) fn of(spec: &Spec) -> Result<Self, Error> {
        let mut layout = Layout::of(spec)?;
        let run_is_taken = layout.covering(Path::new("/run/lictor")).is_some();
        let scratch = Path::new(if run_is_taken { "/dev/lictor" } else { "/run/lictor" });
        let hosts = replace_hosts(&mut layout, scratch);
        let pins = pins(&layout);
        let count = layout.entries.values().filter(|entry| entry.identity.is_some()).count()
            + pins.values().map(|pinned| pinned.len() + 1).sum::<usize>();
        if count > View::MAX_MOUNTS {
            return Err(Error::Invalid(format!(
                "the view needs {count} mounts, and the most is {}; \
                 allow or hide whole directories in place of single files",
                View::MAX_MOUNTS
            )));
        }

        // Mounts are slow. With Landlock to keep the rest unreadable, /etc can be a single one.
        let mut places = spec.view.iter().map(|(path, _)| path).chain([spec.cwd.as_path()]);
        let whole_etc = launcher::landlock_abi() >= 2
            && hosts.is_none()
            && layout.covering(Path::new("/etc")).is_none()
            && !places.any(|path| path.starts_with("/etc"));
        let wanted = |path: &Path| !(whole_etc && path.starts_with("/etc"));

        let mut steps = Steps::default();
        steps.own(spec, &layout, scratch);
        if whole_etc {
            steps.add("/etc", ["--ro-bind", "/etc"]);
        }
        for entry in layout.entries.values().filter(|entry| wanted(entry.path())) {
            steps.entry(entry, pins.get(entry.path()));
        }
        for (name, target) in &layout.links {
            let in_another = name.ancestors().skip(1).any(|above| layout.links.contains_key(above));
            if wanted(name) && layout.covering(name).is_none() && !in_another {
                steps.add(name, [OsStr::new("--symlink"), target.as_os_str()]);
            }
        }
        let walls = Walls {
            kind: Kind::Namespaces,
            scratch: scratch.into(),
            pins: pins.into_values().flatten().map(OsString::from).collect(),
            git_ignore: git_ignore(&layout),
            entries: layout.entries.into_values().collect(),
        };
        Ok(Self { arguments: steps.finish(), walls, hosts })
    }
}

#[derive(Default)]
struct Steps {
    /// Arguments by the path that they make, so that a tree comes before what is in it.
    making: BTreeMap<PathBuf, Vec<OsString>>,
    /// Mounts that become read-only once the mount points in them are made.
    sealed: BTreeSet<PathBuf>,
}

impl Steps {
    fn add<T: AsRef<OsStr>>(&mut self, path: impl AsRef<Path>, words: impl IntoIterator<Item = T>) {
        let arguments = self.making.entry(path.as_ref().into()).or_default();
        arguments.extend(words.into_iter().map(|word| word.as_ref().into()));
        arguments.push(path.as_ref().into());
    }

    /// What does not come from the host's files.
    fn own(&mut self, spec: &Spec, layout: &Layout, scratch: &Path) {
        let size = spec.limits.scratch.min(1 << 50).to_string();
        self.add("/proc", ["--proc"]);
        self.add("/dev", ["--dev"]);
        self.sealed.insert("/dev".into());
        self.add("/dev/shm", ["--size", &size, "--tmpfs"]);
        self.add(scratch, ["--size", &size, "--tmpfs"]);
        if layout.covering(Path::new("/tmp")).is_none() {
            self.add("/tmp", ["--size", &size, "--tmpfs"]);
        }
        if layout.covering(Path::new("/")).is_none() {
            self.sealed.insert("/".into());
        }
        // The way to a workspace in /tmp is read-only, or a stray write would seem to succeed.
        for path in layout.entries.keys().chain([&spec.cwd]) {
            let first = path.ancestors().find(|above| above.parent() == Some(Path::new("/tmp")));
            if let Some(first) = first.filter(|first| layout.covering(first).is_none())
                && self.sealed.insert(first.into())
            {
                self.add(first, ["--tmpfs"]);
            }
        }
        if layout.access(&spec.cwd) == Access::Hidden && !layout.entries.contains_key(&spec.cwd) {
            self.add(&spec.cwd, ["--dir"]);
        }
        // `ttyname` must find the terminal somewhere in /dev.
        if let Stdio::Terminal(terminal) | Stdio::Keyboard { terminal, .. } = &spec.stdio
            && let Ok(name) = rustix::termios::ttyname(terminal, Vec::new())
        {
            self.add("/dev/console", ["--dev-bind", &name.to_string_lossy()]);
        }
    }

    fn entry(&mut self, entry: &Entry, pins: Option<&BTreeSet<PathBuf>>) {
        let path = entry.path();
        match entry.access {
            // A device on a mount that forbids devices cannot be opened at all.
            Access::Hidden if !entry.directory => self.add(path, ["--ro-bind", "/dev/null"]),
            Access::Hidden => {
                self.add(path, ["--perms", "0111", "--tmpfs"]);
                self.sealed.insert(path.into());
            }
            Access::Read => self.add(path, [Path::new("--ro-bind"), path]),
            Access::Write => {
                // A directory cannot be renamed while it is a mount point anywhere. So the pins go
                // on a copy of the tree that is then covered, and files still move across them.
                if let Some(pins) = pins {
                    let arguments = self.making.entry(path.into()).or_default();
                    for pin in [path].into_iter().chain(pins.iter().map(PathBuf::as_path)) {
                        arguments.extend(["--bind".into(), pin.into(), pin.into()]);
                    }
                }
                self.add(path, [Path::new("--bind"), path]);
            }
        }
    }

    fn finish(self) -> Vec<OsString> {
        let sealing = self.sealed.into_iter().flat_map(|path| ["--remount-ro".into(), path.into()]);
        self.making.into_values().flatten().chain(sealing).collect()
    }
}

/// For each writable tree, the directories between it and a path that is protected inside it.
fn pins(layout: &Layout) -> BTreeMap<PathBuf, BTreeSet<PathBuf>> {
    let mut pins = BTreeMap::<_, BTreeSet<_>>::new();
    for (entry, tree) in layout.narrowings().filter(|(_, tree)| tree.access == Access::Write) {
        for between in entry.path().ancestors().skip(1).take_while(|above| *above != tree.path()) {
            pins.entry(tree.path().into()).or_default().insert(between.into());
        }
    }
    pins
}

fn replace_hosts(layout: &mut Layout, scratch: &Path) -> Option<GivenFile> {
    let path = Path::new("/etc/hosts");
    let own = std::fs::read_to_string(path).unwrap_or_default();
    let names_it = own.lines().any(|line| {
        line.starts_with("127.0.0.1") && line.split_whitespace().any(|name| name == "localhost")
    });
    if layout.covering(Path::new("/etc")).is_some() || (names_it && layout.covering(path).is_some())
    {
        return None;
    }
    layout.entries.remove(path);
    layout.links.insert(path.into(), scratch.join("files/.hosts"));
    Some(GivenFile { name: ".hosts".into(), content: HOSTS.into(), variables: Vec::new() })
}

/// Patterns for the masks in repositories, on which `git add .` would otherwise stop.
fn git_ignore(layout: &Layout) -> Vec<u8> {
    let mut patterns = Vec::new();
    for path in
        layout.entries.values().filter(|entry| entry.access == Access::Hidden).map(Entry::path)
    {
        let top = path.ancestors().skip(1).find(|above| above.join(".git").exists());
        let Some(inside) = top.and_then(|top| path.strip_prefix(top).ok()) else { continue };
        patterns.push(b'/');
        for byte in inside.as_os_str().as_encoded_bytes() {
            match byte {
                b'\n' | b'\r' => patterns.push(b'?'),
                b'*' | b'?' | b'[' | b'\\' | b' ' => patterns.extend([b'\\', *byte]),
                _ => patterns.push(*byte),
            }
        }
        patterns.push(b'\n');
    }
    patterns
}
