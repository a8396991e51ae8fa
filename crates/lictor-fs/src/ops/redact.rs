//! Reads a part of a file so that no part of a secret is in it.
//!
//! The stack scrubs replies, but only of whole secrets, and a caller chooses where a page is cut.
//! So the bytes around a part are read with it, and a secret that it touches goes whole.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use lictor_core::{REDACTED, Scrubber};

/// The most bytes by which an edge moves to meet a character's.
const CHARACTER_SLACK: u64 = 4;

/// A stretch of a file, with enough on either side to see every secret that reaches into it.
pub(super) struct Window {
    start: u64,
    bytes: Vec<u8>,
    /// The part asked for, within `bytes`.
    part: Range<usize>,
}

/// What stands for a secret that has line ends in it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LineEnds {
    Dropped,
    /// So that later lines keep their numbers.
    Kept,
}

impl Window {
    pub(super) fn read(file: &File, part: Range<u64>, scrubber: &Scrubber) -> io::Result<Self> {
        let margin = scrubber.longest() as u64 + CHARACTER_SLACK;
        let start = part.start.saturating_sub(margin);
        let bytes = read_at(file, start, (part.end - start + margin) as usize)?;
        let within = |offset: u64| ((offset - start) as usize).min(bytes.len());
        Ok(Self { start, part: within(part.start)..within(part.end), bytes })
    }

    /// Moves both edges back to the start of a character, but keeps at least one.
    pub(super) fn align_to_characters(&mut self) {
        if self.part.is_empty() {
            return;
        }
        let is_edge = |at: &usize| self.bytes.get(*at).is_none_or(|byte| byte & 0xc0 != 0x80);
        let back = |at: usize| (at.saturating_sub(3)..=at).rev().find(is_edge).unwrap_or(at);
        let forth = |at: usize| (at..=at + 3).find(is_edge).unwrap_or(at);
        let (start, end) = (back(self.part.start), back(self.part.end));
        self.part = start..if end > self.part.start { end } else { forth(self.part.end) };
    }

    /// The part without secrets, and the range of the file that this stands for.
    pub(super) fn redact(&self, scrubber: &Scrubber, line_ends: LineEnds) -> (Vec<u8>, Range<u64>) {
        let Range { mut start, end } = self.part;
        let (mut clean, mut copied) = (Vec::with_capacity(self.part.len()), start);
        let touches = |span: &Range<usize>| span.start < end && span.end > self.part.start;
        for span in scrubber.spans(&self.bytes).into_iter().filter(touches) {
            clean.extend(&self.bytes[copied..span.start.max(copied)]);
            clean.extend(REDACTED.as_bytes());
            if line_ends == LineEnds::Kept {
                let secret = &self.bytes[span.start.max(copied)..span.end];
                clean.extend(secret.iter().filter(|&&byte| byte == b'\n'));
            }
            (start, copied) = (start.min(span.start), span.end);
        }
        let end = end.max(copied);
        clean.extend(&self.bytes[copied..end]);
        (clean, self.start + start as u64..self.start + end as u64)
    }
}

/// Reads `length` bytes, or as many as there are.
pub(super) fn read_at(file: &File, offset: u64, length: usize) -> io::Result<Vec<u8>> {
    let (mut bytes, mut filled) = (vec![0; length], 0);
    while filled < length {
        match file.read_at(&mut bytes[filled..], offset + filled as u64) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    bytes.truncate(filled);
    Ok(bytes)
}
