//! The files in which checkpoints are kept outside the store.
#![allow(clippy::disallowed_methods, reason = "the checkpoint files' adapter")]

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Duration, Instant};

use super::Checkpoint;

const LONGEST_WAIT: Duration = Duration::from_secs(20);
/// Room for the last line, and for a torn one after it.
const TAIL: u64 = 4096;

/// Keeps other processes from signing until the file is dropped.
pub(super) fn lock(path: &Path) -> io::Result<File> {
    let file = File::options().create(true).append(true).mode(0o600).open(path)?;
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(_) if started.elapsed() > LONGEST_WAIT => {
                return Err(io::Error::other("another process is signing; try again"));
            }
            Err(_) => std::thread::sleep(Duration::from_millis(25)),
        }
    }
}

/// The file's last checkpoint. A file that is absent or empty has none.
pub(super) fn last(path: &Path) -> io::Result<Option<Checkpoint>> {
    let size = match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        // Opening a pipe would wait for ever.
        Ok(found) if !found.is_file() => return Err(io::Error::other("it is not a plain file")),
        found => found?.len(),
    };
    let mut tail = vec![0; size.min(TAIL) as usize];
    File::open(path)?.read_exact_at(&mut tail, size.saturating_sub(TAIL))?;
    let mut lines = tail.rsplit(|byte| *byte == b'\n');
    match lines.find_map(|line| serde_json::from_slice(line).ok()) {
        None if !tail.trim_ascii().is_empty() => {
            Err(io::Error::other("it holds something other than checkpoints; move it aside"))
        }
        found => Ok(found),
    }
}

/// Adds a line and syncs it, or leaves the file as it was.
pub(super) fn append(path: &Path, checkpoint: &Checkpoint) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = File::options().create(true).read(true).append(true).open(path)?;
    let (size, mut end) = (file.metadata()?.len(), *b"\n");
    if size > 0 {
        file.read_exact_at(&mut end, size - 1)?;
    }
    let line = format!("{}{checkpoint}\n", if end == *b"\n" { "" } else { "\n" });
    let written = file.write_all(line.as_bytes()).and_then(|()| file.sync_all());
    written.inspect_err(|_| drop(file.set_len(size)))
}
