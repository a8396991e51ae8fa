//! The Landlock ruleset, made from files that are checked to be the ones the host saw.

use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use landlock::{
    ABI, Access as _, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset,
    RulesetAttr, RulesetCreated, RulesetCreatedAttr, Scope,
};
use rustix::fs::{FileType, Mode, OFlags, StatVfsMountFlags, fcntl_getfl, fstat, fstatvfs};

use super::scratch::Scratch;
use crate::Access;
use crate::layout::{Entry, open_exact};
use crate::wire::{Kind, Plan};

const DEVICES: &str = "/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty";
/// What says how large the machine is, and nothing of its processes.
const MACHINE: &str = "/proc/cpuinfo /proc/meminfo /proc/stat /proc/loadavg /proc/uptime \
    /proc/version /proc/filesystems /sys/devices/system/cpu";

pub(super) fn build(
    version: u32,
    plan: &Plan,
    scratch: &Scratch,
    streams: &[OwnedFd],
) -> io::Result<Option<RulesetCreated>> {
    let namespaces = plan.walls.kind == Kind::Namespaces;
    let mounts = if namespaces { Some(MountPoints::read()?) } else { None };
    if let Some(pin) =
        plan.walls.pins.iter().find(|pin| !mounts.as_ref().is_some_and(|all| all.has(pin.as_ref())))
    {
        return Err(swapped(pin.as_ref()));
    }
    // The first version forbids every rename across directories, so mounts do better alone.
    let mut rules = if namespaces && version < 2 { Rules(None) } else { Rules::new(version)? };
    let read = AccessFs::from_read(ABI::V9);
    // Never the right to connect: a socket that the program made itself needs none.
    let write = AccessFs::from_all(ABI::V8) & !(AccessFs::MakeChar | AccessFs::MakeBlock);

    for entry in &plan.walls.entries {
        let rights = match entry.access {
            Access::Hidden => BitFlags::EMPTY,
            Access::Read => read,
            Access::Write => write,
        };
        match entry.identity {
            Some(identity) => rules.allow(verified(entry, identity, mounts.as_ref())?, rights)?,
            None => rules.allow_path(entry.path(), rights)?,
        }
    }
    let (readable, writable) = if namespaces { ("/proc", "/dev") } else { (MACHINE, DEVICES) };
    for path in readable.split_whitespace().map(Path::new).chain([&*scratch.files]) {
        rules.allow_path(path, read)?;
    }
    for path in writable.split_whitespace().map(Path::new).chain([&*scratch.home, &*scratch.tmp]) {
        rules.allow_path(path, write)?;
    }
    if namespaces {
        rules.allow_path(Path::new("/"), AccessFs::ReadDir.into())?;
    }
    for stream in streams {
        rules.allow_again(stream)?;
    }
    Ok(rules.0.map(|(ruleset, _)| ruleset))
}

struct Rules(Option<(RulesetCreated, ABI)>);

impl Rules {
    fn new(version: u32) -> io::Result<Self> {
        let abi = ABI::from(version.min(9) as i32);
        let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        let mut ruleset =
            ruleset.handle_access(AccessFs::from_all(abi)).map_err(io::Error::other)?;
        if !Scope::from_all(abi).is_empty() {
            ruleset = ruleset.scope(Scope::from_all(abi)).map_err(io::Error::other)?;
        }
        Ok(Self(Some((ruleset.create().map_err(io::Error::other)?, abi))))
    }

    fn allow(&mut self, file: impl AsFd, rights: BitFlags<AccessFs>) -> io::Result<()> {
        let Some((ruleset, abi)) = &mut self.0 else { return Ok(()) };
        let directory = FileType::from_raw_mode(fstat(&file)?.st_mode).is_dir();
        let rights =
            rights & if directory { AccessFs::from_all(*abi) } else { AccessFs::from_file(*abi) };
        if !rights.is_empty() {
            ruleset.add_rule(PathBeneath::new(file, rights)).map_err(io::Error::other)?;
        }
        Ok(())
    }

    /// A path that cannot be opened stays closed.
    fn allow_path(&mut self, path: &Path, rights: BitFlags<AccessFs>) -> io::Result<()> {
        let opened = rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty());
        opened.map_or(Ok(()), |file| self.allow(file, rights))
    }

    /// Lets `/dev/stdout` and its kin be opened, for no more than the stream already allows.
    fn allow_again(&mut self, stream: &OwnedFd) -> io::Result<()> {
        let mode = fcntl_getfl(stream)? & OFlags::ACCMODE;
        let mut rights = BitFlags::EMPTY;
        if mode != OFlags::WRONLY {
            rights |= AccessFs::ReadFile;
        }
        if mode != OFlags::RDONLY {
            rights |= AccessFs::WriteFile | AccessFs::Truncate | AccessFs::IoctlDev;
        }
        if !FileType::from_raw_mode(fstat(stream)?.st_mode).is_dir() {
            // Pipes and sockets take no rule, and need none.
            let _ = self.allow(stream, rights);
        }
        Ok(())
    }
}

/// Bubblewrap mounts by name, so a path that was swapped meanwhile is found out here.
fn verified(entry: &Entry, identity: (u64, u64), mounts: Option<&MountPoints>) -> io::Result<File> {
    let file = open_exact(entry.path()).map_err(|error| {
        io::Error::other(format!("{} cannot be reached: {error}", entry.path().display()))
    })?;
    let found = file.metadata()?;
    let same = (found.dev(), found.ino()) == identity;
    let mounted = match mounts {
        Some(mounts) => {
            let read_only = fstatvfs(&file)?.f_flag.contains(StatVfsMountFlags::RDONLY);
            mounts.has(entry.path()) && (read_only || entry.access == Access::Write)
        }
        None => true,
    };
    if mounted && same == (entry.access != Access::Hidden) {
        Ok(file)
    } else {
        Err(swapped(entry.path()))
    }
}

fn swapped(path: &Path) -> io::Error {
    io::Error::other(format!(
        "{} changed while the sandbox was being built; try again",
        path.display()
    ))
}

/// As the kernel writes them, with blanks and backslashes in octal.
struct MountPoints(HashSet<Vec<u8>>);

impl MountPoints {
    fn read() -> io::Result<Self> {
        let table = std::fs::read("/proc/self/mountinfo")?;
        let lines = table.split(|byte| *byte == b'\n');
        Ok(Self(
            lines
                .filter_map(|line| Some(line.split(|byte| *byte == b' ').nth(4)?.to_vec()))
                .collect(),
        ))
    }

    fn has(&self, path: &Path) -> bool {
        let mut written = Vec::new();
        for byte in std::path::PathBuf::from_iter(path).as_os_str().as_encoded_bytes() {
            match byte {
                b' ' | b'\t' | b'\n' | b'\\' => written.extend(format!("\\{byte:03o}").bytes()),
                _ => written.push(*byte),
            }
        }
        self.0.contains(&written)
    }
}
