//! Reads lines of a bounded length. One that is too long costs no memory, and spoils no other.

use tokio::io::{AsyncBufRead, AsyncBufReadExt};

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Line {
    Whole(Vec<u8>),
    /// It was longer than this.
    Over(usize),
}

/// The next line that is not blank, or nothing at the end of the input.
pub(super) async fn next(
    input: &mut (impl AsyncBufRead + Unpin),
    limit: impl Fn() -> usize,
) -> Option<Line> {
    let mut line = Line::Whole(Vec::new());
    loop {
        let buffered = input.fill_buf().await.ok()?;
        let (is_last, end) = (buffered.is_empty(), buffered.iter().position(|byte| *byte == b'\n'));
        let piece = &buffered[..end.unwrap_or(buffered.len())];
        // Asked for anew, since a reload may come while the input is idle.
        match (&mut line, limit()) {
            (Line::Whole(bytes), limit) if bytes.len() + piece.len() > limit => {
                line = Line::Over(limit);
            }
            (Line::Whole(bytes), _) => bytes.extend_from_slice(piece),
            (Line::Over(_), _) => {}
        }
        let used = piece.len() + usize::from(end.is_some());
        input.consume(used);
        match &mut line {
            _ if end.is_none() && !is_last => {}
            Line::Whole(bytes) if bytes.trim_ascii().is_empty() && is_last => return None,
            Line::Whole(bytes) if bytes.trim_ascii().is_empty() => bytes.clear(),
            _ => return Some(line),
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::BufReader;

    use super::*;

    #[tokio::test]
    async fn a_long_line_is_skipped_whole_and_the_last_needs_no_end() {
        let mut input = BufReader::with_capacity(3, &b"1234\n\r\n123456789\n\nab"[..]);
        for expected in [Line::Whole(b"1234".into()), Line::Over(4), Line::Whole(b"ab".into())] {
            assert_eq!(next(&mut input, || 4).await, Some(expected));
        }
        assert_eq!(next(&mut input, || 4).await, None);
    }
}
