//! The files that an auditor names: an export, checkpoints, a key, and the report.
#![allow(clippy::disallowed_methods, reason = "the files that the user named")]

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use lictor_host::evidence::{Checkpoint, PublicKey};

use super::journal::{Batch, Lines};
use crate::stop::Stop;

/// Above the largest record that a host writes.
const LONGEST_LINE: u64 = 512 << 20;
const BATCH_BYTES: u64 = 512 << 10;
/// Over ten years of one every ten minutes.
const LARGEST_CHECKPOINT_FILE: u64 = 256 << 20;

type Input = BufReader<Box<dyn Read + Send>>;

fn unreadable(file: &Path, error: &io::Error) -> Stop {
    Stop::Usage(format!("cannot read {}: {error}", file.display()))
}

/// The file past any byte order mark, and its size if it has one.
fn open(file: &Path) -> Result<(Input, u64), Stop> {
    let opened = || -> io::Result<_> {
        let (source, size): (Box<dyn Read + Send>, _) = match file.to_str() {
            Some("-") => (Box::new(io::stdin()), 0),
            _ => (Box::new(File::open(file)?), fs::metadata(file)?.len()),
        };
        let mut input = BufReader::with_capacity(1 << 16, source);
        match input.fill_buf()? {
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
                return Err(io::Error::other("it is UTF-16; save it as UTF-8"));
            }
            [0x1f, 0x8b, ..] => return Err(io::Error::other("it is compressed; unpack it first")),
            [0xef, 0xbb, 0xbf, ..] => input.consume(3),
            _ => {}
        }
        Ok((input, size))
    };
    opened().map_err(|error| unreadable(file, &error))
}

pub(super) fn export(file: &Path) -> Result<Lines, Stop> {
    let (mut input, total) = open(file)?;
    if input.buffer().starts_with(b"\"seq\",") || input.buffer().starts_with(b"seq,") {
        let fix = "is CSV, which proves nothing; export JSON Lines to verify";
        return Err(Stop::Usage(format!("{} {fix}", file.display())));
    }
    let ((sender, lines), file) = (Lines::channel(), file.to_owned());
    // Not the runtime's thread, which would be waited for while it waits for a pipe.
    std::thread::spawn(move || {
        let mut done = 0;
        while let Some(batch) = batch(&mut input, &mut done, total).transpose() {
            if sender.blocking_send(batch.map_err(|error| unreadable(&file, &error))).is_err() {
                return;
            }
        }
    });
    Ok(lines)
}

fn batch(input: &mut Input, done: &mut u64, total: u64) -> io::Result<Option<Batch>> {
    let (mut lines, mut bytes, start) = (Vec::new(), Vec::new(), *done);
    while *done - start < BATCH_BYTES
        && input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut bytes)? > 0
    {
        *done += bytes.len() as u64;
        let text =
            str::from_utf8(&bytes).map_or_else(|_| String::from_utf8_lossy(&bytes), Into::into);
        // An editor's byte order mark, line ends and blank lines are not part of any record.
        let line = text.trim_start_matches('\u{feff}').trim_ascii();
        lines.extend((!line.is_empty()).then(|| line.to_owned()));
        bytes.clear();
    }
    Ok((*done > start).then_some(Batch { lines, done: *done, total }))
}

/// A file with none is an error: verifying against it would prove less than was asked.
pub(super) fn checkpoints(file: &Path) -> Result<Vec<Checkpoint>, Stop> {
    let mut input = open(file)?.0.take(LARGEST_CHECKPOINT_FILE);
    let read = serde_json::Deserializer::from_reader(&mut input).into_iter();
    let why = match read.collect::<Result<Vec<_>, _>>() {
        _ if input.limit() == 0 => "it is over 256 MiB; split it".into(),
        Ok(found) if found.is_empty() => "it is empty".into(),
        Ok(found) => return Ok(found),
        Err(error) => format!(
            "{error}. It should hold what `lictor audit checkpoint` prints; name an export before --checkpoint"
        ),
    };
    Err(Stop::Usage(format!("cannot read checkpoints from {}: {why}", file.display())))
}

/// The key itself, or the name of a file that holds it.
pub(super) fn key(written: &str) -> Result<PublicKey, Stop> {
    written.parse().or_else(|fix| {
        let text =
            open(written.as_ref()).ok().map(|(input, _)| io::read_to_string(input.take(1024)));
        let key = text.and_then(Result::ok).and_then(|text| text.parse().ok());
        key.ok_or_else(|| Stop::Usage(format!("--key is neither a key nor a file with one; {fix}")))
    })
}

pub(super) fn are_same(one: &Path, other: &Path) -> bool {
    let identity = |path| fs::metadata(path).ok().map(|found| (found.dev(), found.ino()));
    identity(one).is_some_and(|one| Some(one) == identity(other))
}

pub(super) fn write(file: &Path, text: &str) -> Result<(), Stop> {
    let unwritable = |error| Stop::Failed(format!("cannot write {}: {error}", file.display()));
    fs::write(file, text).map_err(unwritable)
}
