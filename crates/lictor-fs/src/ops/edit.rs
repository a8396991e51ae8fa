//! Replaces the one occurrence of some text in a file.

use std::ops::Range;

use lictor_core::{BoxError, Failure, REDACTED};
use memchr::{memchr_iter, memmem};

use super::Job;
use super::redact::read_at;
use super::write::Target;
use crate::FileResponse;
use crate::disk::{Stat, sync_change};
use crate::failure::{self, At};

const LARGEST_FILE: u64 = 64 << 20;
const BOM: &str = "\u{feff}";

pub(super) fn edit(job: Job<'_>, old: &str, new: &str) -> Result<FileResponse, BoxError> {
    let (place, at) = (&job.plan.place, job.at());
    let _turn = place.root.locks.file(&place.real);
    let (pin, _) = place.existing()?;
    let size = Target { job, dir: &pin.dir, name: &pin.name }.persist(|target, current| {
        let open = current.ok_or_else(|| failure::not_found(at))?;
        if open.stat.size > LARGEST_FILE {
            let why = "is larger than the 64 MiB that can be edited. Split it, or write it whole.";
            return Err(failure::new("file_too_large", at, why));
        }
        let content = read_at(&open.file, 0, open.stat.size as usize).at(at)?;
        let edited = apply(job, &content, old, new)?;
        Ok(target.put(&edited, current, Stat::eq)?.then_some(edited.len() as u64))
    })?;
    sync_change(&pin.dir, at)?;
    Ok(FileResponse::Edited { path: at.into(), size })
}

fn apply(job: Job<'_>, content: &[u8], old: &str, new: &str) -> Result<Vec<u8>, Failure> {
    let (bom, body) = content.split_at(if content.starts_with(BOM.as_bytes()) { 3 } else { 0 });
    let (old, new) = match old.strip_prefix(BOM) {
        Some(old) if !bom.is_empty() => (old, new.strip_prefix(BOM).unwrap_or(new)),
        _ => (old, new),
    };
    let open = between(&job.scrubber.spans(body), body.len());
    for (old, new) in readings(body, old, new) {
        match occurrences(body, &open, old.as_bytes())[..] {
            [] => {}
            [at] => return Ok([bom, &body[..at], new.as_bytes(), &body[at + old.len()..]].concat()),
            _ => {
                let why = "holds the old text more than once. Quote more of the lines around it.";
                return Err(failure::new("ambiguous_match", job.at(), why));
            }
        }
    }
    let why = if old.contains(REDACTED) {
        "does not hold the old text. [redacted] stands for a secret, which an edit cannot touch: \
         quote only what comes before or after it."
    } else {
        "does not hold the old text. Read the file again and quote it exactly, with its spaces."
    };
    Err(failure::new("no_match", job.at(), why))
}

/// The forms of the edit to try, in order. Models write LF whatever the file has.
fn readings(body: &[u8], old: &str, new: &str) -> Vec<(String, String)> {
    let (crlf, all) = (memmem::find_iter(body, b"\r\n").count(), memchr_iter(b'\n', body).count());
    let with_crlf = |text: &str| text.replace("\r\n", "\n").replace('\n', "\r\n");
    let (as_given, adapted) = ((old.into(), new.into()), (with_crlf(old), with_crlf(new)));
    if crlf == 0 || old.contains('\r') {
        vec![as_given]
    } else if crlf == all {
        vec![adapted]
    } else {
        vec![as_given, adapted]
    }
}

/// What lies between the secrets. Matching nothing else, an edit can neither guess at a secret nor
/// cut one into pieces that would no longer be recognised.
fn between(secrets: &[Range<usize>], length: usize) -> Vec<Range<usize>> {
    let starts = std::iter::once(0).chain(secrets.iter().map(|secret| secret.end));
    let ends = secrets.iter().map(|secret| secret.start).chain([length]);
    starts.zip(ends).map(|(start, end)| start..end).collect()
}

/// The first two places at which `old` starts, even if they overlap.
fn occurrences(body: &[u8], open: &[Range<usize>], old: &[u8]) -> Vec<usize> {
    let finder = &memmem::Finder::new(old);
    let in_stretch = |stretch: &Range<usize>| {
        let end = stretch.end;
        let from = move |start: usize| Some(start + finder.find(body.get(start..end)?)?);
        std::iter::successors(from(stretch.start), move |at| from(at + 1))
    };
    open.iter().flat_map(in_stretch).take(2).collect()
}
