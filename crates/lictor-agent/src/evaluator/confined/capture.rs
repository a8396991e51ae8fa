//! Keeps a stream's bytes as they were, or its start and its end if there are too many.

use std::collections::VecDeque;

use lictor_core::Scrubber;
use tokio::io::{AsyncRead, AsyncReadExt};

#[derive(Default)]
pub(crate) struct Captured {
    head: Vec<u8>,
    /// The last of what came after the head.
    tail: Vec<u8>,
    is_cut: bool,
}

/// Reads to the end, so that the writer is never held up, and keeps `room` bytes of each end.
pub(super) async fn capture(stream: Option<impl AsyncRead + Unpin>, room: usize) -> Captured {
    let Some(mut stream) = stream else { return Captured::default() };
    let (mut head, mut tail, mut is_cut) = (Vec::new(), VecDeque::new(), false);
    let mut chunk = vec![0; 64 << 10];
    while let Ok(count @ 1..) = stream.read(&mut chunk).await {
        let (first, rest) = chunk[..count].split_at(count.min(room - head.len()));
        head.extend_from_slice(first);
        tail.extend(rest);
        is_cut |= tail.drain(..tail.len().saturating_sub(room)).len() > 0;
    }
    if !is_cut {
        head.extend(tail.drain(..));
    }
    Captured { head, tail: tail.into(), is_cut }
}

impl Captured {
    /// All of it, unscrubbed, unless some was lost.
    pub(crate) fn whole(&self) -> Option<&[u8]> {
        (!self.is_cut).then_some(&self.head)
    }

    pub(crate) fn text(&self, scrubber: &Scrubber) -> String {
        let (head, tail) = (scrubber.bytes(&self.head), scrubber.bytes(&self.tail));
        if !self.is_cut {
            return String::from_utf8_lossy(&head).into_owned();
        }
        // Half a secret cannot be recognised, so what is next to the cut goes too.
        let head = String::from_utf8_lossy(&head[..head.len().saturating_sub(scrubber.longest())]);
        let tail = String::from_utf8_lossy(tail.get(scrubber.longest()..).unwrap_or_default());
        format!("{head}\n[truncated: text is cut here]\n{tail}")
    }
}
