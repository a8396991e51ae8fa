//! Tokens that are too many to list, and are known by how they begin.

use std::ops::Range;

use aho_corasick::Match;

use super::Scrubber;

impl Scrubber {
    /// Where a secret stands. A family's token goes on past the beginning that was found.
    pub(super) fn extent(&self, found: Match, bytes: &[u8]) -> Range<usize> {
        let rest = bytes[found.end()..].iter().take(self.spellings[found.pattern()].rest);
        found.start()..found.end() + rest.take_while(|byte| is_in_token(**byte)).count()
    }

    /// Where the first family's token that `bytes` break off in starts.
    pub(super) fn unfinished_in_family(&self, bytes: &[u8]) -> Option<usize> {
        let from = bytes.len().saturating_sub(self.longest());
        let end = &bytes[from..];
        let is_cut = |found: &Match| {
            end.len() - found.end() < self.spellings[found.pattern()].rest
                && self.extent(*found, end).end == end.len()
        };
        let cut = self.finder()?.find_overlapping_iter(end).filter(is_cut);
        cut.map(|found| from + found.start()).min()
    }
}

/// As it is, percent-encoded or in base64.
fn is_in_token(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.%+/".contains(&byte)
}

#[cfg(test)]
mod tests {
    use base64::Engine;
    use base64::engine::general_purpose::STANDARD;

    use crate::Secrets;

    const TOKEN: &str = "family_of_tokens_0123456789.abcdefghijklmnopqrstuvwxyzABCDEF";

    fn secrets() -> Secrets {
        let secrets = Secrets::new();
        secrets.hide_tokens_like("family_of_tokens_", TOKEN.len());
        secrets
    }

    #[test]
    fn a_token_is_scrubbed_whole_and_its_neighbours_stay() {
        let scrubber = secrets().scrubber();
        assert_eq!(scrubber.text(&format!("a={TOKEN}\nb=c")), "a=[redacted]\nb=c");
        assert_eq!(scrubber.text("the family_of_tokens"), "the family_of_tokens");
        assert!(scrubber.holds_token(TOKEN.as_bytes()));
        for lead in ["", "a", "ab"] {
            let encoded = STANDARD.encode(format!("{lead}{TOKEN}"));
            assert!(scrubber.text(&encoded).len() < 20, "{}", scrubber.text(&encoded));
        }
    }

    #[test]
    fn a_stream_holds_back_a_token_until_it_is_whole() {
        let (scrubber, text) = (secrets().scrubber(), format!("a {TOKEN} b "));
        for cut in 3..TOKEN.len() + 2 {
            assert_eq!(scrubber.settled(&text.as_bytes()[..cut]), 2, "{cut}");
        }
        assert_eq!(scrubber.settled(text.as_bytes()), text.len());
    }
}
