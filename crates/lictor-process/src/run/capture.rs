//! Keeps the start and the end of a stream, in bounded memory, with no half of a secret at the cut.

use std::collections::VecDeque;

use lictor_core::{Scrubber, Secrets};
use tokio::io::{AsyncRead, AsyncReadExt};

/// Kept beyond each edge of the cut, on top of the longest secret, for one that is learnt later.
const MARGIN: usize = 4 << 10;

#[derive(Default)]
pub(super) struct Captured {
    pub(super) text: String,
    pub(super) is_cut: bool,
}

/// Reads to the end, so that the writer is never held up, and keeps `most` bytes.
pub(super) async fn capture(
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
    let scrubber = secrets.scrubber();
    if total <= most as u64 {
        return Captured { text: clean(&head, &scrubber), is_cut: false };
    }
    let tail = tail.make_contiguous();
    let head = &head[..whole(&head, most / 2, &scrubber).start];
    let tail = &tail[whole(tail, tail.len() - most / 2, &scrubber).end..];
    let cut = total - (head.len() + tail.len()) as u64;
    let (head, tail) = (clean(head, &scrubber), clean(tail, &scrubber));
    Captured { text: format!("{head}\n[truncated: {cut} bytes cut here]\n{tail}"), is_cut: true }
}

/// The secret or the character that a cut at `at` would split, or else no bytes at all.
fn whole(bytes: &[u8], at: usize, scrubber: &Scrubber) -> std::ops::Range<usize> {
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
