//! Keeps the start and the end of a stream, in bounded memory, with no half of a secret at the cut.

use std::collections::VecDeque;

use lictor_core::{Scrubber, Secrets};
use tokio::io::{AsyncRead, AsyncReadExt};

/// Kept beyond each edge of the cut, on top of the longest secret, for one that is learnt later.
const MARGIN: usize = 4 << 10;

/// What is kept of a stream.
#[derive(Default)]
pub struct Captured {
    head: Vec<u8>,
    tail: Vec<u8>,
    total: u64,
    most: usize,
}

/// Reads to the end, so that the writer is never held up, and keeps `most` bytes.
pub async fn capture(
    stream: Option<impl AsyncRead + Unpin>,
    most: usize,
    secrets: &Secrets,
) -> Captured {
    let Some(mut stream) = stream else { return Captured::default() };
    let room = most + MARGIN + secrets.scrubber().longest();
    let (mut head, mut tail, mut total) = (Vec::new(), VecDeque::new(), 0);
    let mut chunk = vec![0; 64 << 10];
    while let Ok(count @ 1..) = stream.read(&mut chunk).await {
        head.extend_from_slice(&chunk[..count.min(room - head.len())]);
        tail.extend(&chunk[..count]);
        tail.drain(..tail.len().saturating_sub(room));
        total += count as u64;
    }
    Captured { head, tail: tail.into(), total, most }
}

impl Captured {
    /// All of it, unscrubbed, unless some was cut.
    pub fn whole(&self) -> Option<&[u8]> {
        (self.total <= self.most as u64).then_some(&self.head)
    }

    /// Without secrets, and with a mark where any cut is.
    pub fn text(&self, scrubber: &Scrubber) -> String {
        if let Some(whole) = self.whole() {
            return clean(whole, scrubber);
        }
        let Self { head, tail, total, most } = self;
        let head = &head[..across(head, most / 2, scrubber).start];
        let tail = &tail[across(tail, tail.len() - most / 2, scrubber).end..];
        let cut = total - (head.len() + tail.len()) as u64;
        let (head, tail) = (clean(head, scrubber), clean(tail, scrubber));
        format!("{head}\n[truncated: {cut} bytes cut here]\n{tail}")
    }
}

/// The secret or the character that a cut at `at` would split, or else no bytes at all.
fn across(bytes: &[u8], at: usize, scrubber: &Scrubber) -> std::ops::Range<usize> {
    let split = scrubber.spans(bytes).into_iter().find(|span| span.start < at && at < span.end);
    split.unwrap_or_else(|| {
        let is_edge = |at: &usize| bytes.get(*at).is_none_or(|byte| byte & 0xc0 != 0x80);
        let start = (at.saturating_sub(3)..=at).rev().find(is_edge);
        start.unwrap_or(at)..(at..at + 4).find(is_edge).unwrap_or(at)
    })
}

fn clean(bytes: &[u8], scrubber: &Scrubber) -> String {
    String::from_utf8_lossy(&scrubber.bytes(bytes)).into_owned()
}
