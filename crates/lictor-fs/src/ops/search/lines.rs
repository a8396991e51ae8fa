//! Searches one file, a chunk at a time. The pattern sees only redacted text, so whether it
//! matches tells nothing of a secret.

use std::io;

use lictor_core::Scrubber;
use memchr::memchr;
use regex::bytes::Regex;

use super::progress::Progress;
use crate::SearchMatch;
use crate::disk::OpenFile;
use crate::ops::redact::{LineEnds, Window};

const CHUNK: u64 = 256 << 10;
/// A line that outgrows this is searched in pieces.
const LONGEST_LINE: usize = 1 << 20;
const LONGEST_TEXT: usize = 500;
/// How much of a long line is shown before the match.
const LEAD: usize = 100;

pub(super) fn scan(
    OpenFile { file, stat }: &OpenFile,
    path: &str,
    pattern: &Regex,
    scrubber: &Scrubber,
    progress: &mut Progress<'_>,
) -> io::Result<()> {
    let mut lines = Lines { path, pattern, number: 1, is_in_pieces: false, was_reported: false };
    let (mut offset, mut pending) = (0, Vec::new());
    while offset < stat.size {
        if progress.is_over() {
            return Ok(());
        }
        let window = Window::read(file, offset..stat.size.min(offset + CHUNK), scrubber)?;
        let (chunk, range) = window.redact(scrubber, LineEnds::Kept);
        progress.bytes_read += chunk.len() as u64;
        // A NUL marks a binary file; and one that has shrunk gives nothing more.
        if memchr(0, &chunk).is_some() || range.end <= offset {
            return Ok(());
        }
        let bom = chunk.strip_prefix("\u{feff}".as_bytes()).filter(|_| offset == 0);
        pending.extend(bom.unwrap_or(&chunk));
        offset = range.end;
        let used = lines.take(&pending, progress);
        pending.drain(..used);
    }
    if !pending.is_empty() {
        lines.try_match(&pending, progress);
    }
    Ok(())
}

struct Lines<'a> {
    path: &'a str,
    pattern: &'a Regex,
    number: u64,
    is_in_pieces: bool,
    was_reported: bool,
}

impl Lines<'_> {
    /// Searches the whole lines at the start of `text`, and says how many bytes it is done with.
    fn take(&mut self, text: &[u8], progress: &mut Progress<'_>) -> usize {
        let mut used = 0;
        while let Some(length) = memchr(b'\n', &text[used..]) {
            self.try_match(&text[used..used + length], progress);
            (self.number, self.is_in_pieces, self.was_reported) = (self.number + 1, false, false);
            used += length + 1;
        }
        if text.len() - used <= LONGEST_LINE {
            return used;
        }
        self.is_in_pieces = true;
        self.try_match(&text[used..], progress);
        // The pieces overlap, so that a match of ordinary length is whole in one of them.
        text.len() - LONGEST_TEXT
    }

    fn try_match(&mut self, line: &[u8], progress: &mut Progress<'_>) {
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        if !self.was_reported
            && let Some(found) = self.pattern.find(line)
        {
            self.was_reported = true;
            let (text, is_cut) = excerpt(line, found.start());
            let truncated = is_cut || self.is_in_pieces;
            progress.found(SearchMatch {
                path: self.path.into(),
                line: self.number,
                text,
                truncated,
            });
        }
    }
}

/// The line, or the part of it around `at` with a mark at each cut.
fn excerpt(line: &[u8], at: usize) -> (String, bool) {
    if line.len() <= LONGEST_TEXT {
        return (String::from_utf8_lossy(line).into(), false);
    }
    let is_edge = |at: &usize| line.get(*at).is_none_or(|byte| byte & 0xc0 != 0x80);
    let edge = |at: usize| (at.saturating_sub(3)..=at).rev().find(is_edge).unwrap_or(at);
    let start = edge(at.saturating_sub(LEAD));
    let end = edge(line.len().min(start + LONGEST_TEXT));
    let mark = |is_cut| if is_cut { "…" } else { "" };
    let text = String::from_utf8_lossy(&line[start..end]);
    (format!("{}{text}{}", mark(start > 0), mark(end < line.len())), true)
}
