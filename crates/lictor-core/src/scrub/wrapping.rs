//! Base64 is often cut into lines, as MIME, PEM and `base64(1)` do. This joins them up again.

/// Lines shorter than this are prose or code, and are left apart.
pub(super) const SHORTEST_LINE: usize = 32;
/// The most that one line break can take: an escaped CR and LF, and an indent.
pub(super) const LONGEST_BREAK: usize = 4 + DEEPEST_INDENT;
const DEEPEST_INDENT: usize = 16;

/// Text without the breaks in its base64.
pub(super) struct Joined {
    pub(super) bytes: Vec<u8>,
    /// For each break: where it was in `bytes`, and how much had been taken out by its end.
    breaks: Vec<(usize, usize)>,
}

impl Joined {
    /// Nothing, if there is no such break. A line that began before `text` did may be a long one.
    pub(super) fn of(text: &[u8]) -> Option<Self> {
        let (mut joined, mut from) = (Self { bytes: Vec::new(), breaks: Vec::new() }, 0);
        for at in memchr::memchr3_iter(b'\r', b'\n', b'\\', text) {
            let before = &text[at.saturating_sub(SHORTEST_LINE)..at];
            let is_long = at > from && before.iter().rev().all(is_digit);
            let Some(length) = is_long.then(|| break_length(&text[at..])).flatten() else {
                continue;
            };
            joined.bytes.extend_from_slice(&text[from..at]);
            from = at + length;
            joined.breaks.push((joined.bytes.len(), from - joined.bytes.len()));
        }
        (!joined.breaks.is_empty()).then(|| {
            joined.bytes.extend_from_slice(&text[from..]);
            joined
        })
    }

    /// Where the byte at `place` stood in the text.
    pub(super) fn source(&self, place: usize) -> usize {
        let passed = self.breaks.partition_point(|&(at, _)| at <= place);
        place + passed.checked_sub(1).map_or(0, |last| self.breaks[last].1)
    }
}

fn is_digit(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/-_".contains(byte)
}

/// The length of the break that `rest` begins with, also if `rest` ends before the break does.
fn break_length(rest: &[u8]) -> Option<usize> {
    let endings: [&[u8]; 4] = [b"\n", b"\r\n", br"\n", br"\r\n"];
    let ending =
        endings.into_iter().find(|ending| rest.starts_with(ending) || ending.starts_with(rest))?;
    let indent =
        rest.iter().skip(ending.len()).take(DEEPEST_INDENT).take_while(|&&byte| byte == b' ');
    Some(rest.len().min(ending.len() + indent.count()))
}
