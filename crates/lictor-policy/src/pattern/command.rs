//! Patterns over an argument vector, word by word.

use super::segments::{Segment, Segments};

pub(super) fn parse(text: &str) -> Result<Segments, String> {
    let words = words(text).ok_or("has an open quote or a bare #; quote it as a shell would")?;
    let is_operator = |word: &str| {
        ["|", "||", "&&", ";"].contains(&word) && words.iter().any(|parsed| parsed == word)
    };
    if text.split_whitespace().any(is_operator) {
        return Err("joins several commands; write a pattern for each".into());
    }
    words.iter().map(|word| Segment::starred(word)).collect()
}

/// The words of a quoted command line, unless some of the line would be lost.
pub(super) fn words(line: &str) -> Option<Vec<String>> {
    // A comment or a trailing backslash swallows the end mark.
    const END: &str = "\0";
    let mut words = shlex::split(&[line, " ", END].concat())?;
    (words.pop()? == END).then_some(words)
}
