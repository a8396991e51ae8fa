//! What a search has found, and whether it may go on.

use std::time::{Duration, Instant};

use crate::stop::Stop;
use crate::{SearchMatch, SearchResults};

const MOST_MATCHES: usize = 500;
const MOST_BYTES: u64 = 1 << 30;
const MOST_TIME: Duration = Duration::from_secs(20);

pub(super) struct Progress<'a> {
    pub(super) results: SearchResults,
    pub(super) bytes_read: u64,
    began: Instant,
    stop: &'a Stop,
    has_ended: bool,
}

impl<'a> Progress<'a> {
    pub(super) fn new(stop: &'a Stop) -> Self {
        let results = SearchResults::default();
        Self { results, bytes_read: 0, began: Instant::now(), stop, has_ended: false }
    }

    pub(super) fn found(&mut self, found: SearchMatch) {
        if self.results.matches.len() < MOST_MATCHES {
            self.results.matches.push(found);
        } else {
            self.end("There are more than 500 matches. Narrow the pattern or the path.");
        }
    }

    /// Ask only when there is more to search, since a yes marks the results as cut.
    pub(super) fn is_over(&mut self) -> bool {
        if self.bytes_read >= MOST_BYTES {
            self.end("The search stopped after reading 1 GiB. Narrow the path.");
        } else if self.began.elapsed() >= MOST_TIME {
            self.end("The search stopped after 20 seconds. Narrow the path.");
        }
        self.has_ended || self.stop.check().is_err()
    }

    /// Notes that something was left out, though the search goes on.
    pub(super) fn skip(&mut self, note: &str) {
        if !self.has_ended {
            (self.results.truncated, self.results.note) = (true, Some(note.into()));
        }
    }

    fn end(&mut self, note: &str) {
        self.skip(note);
        self.has_ended = true;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_that_has_read_its_fill_ends_and_says_so() {
        let stop = Stop::default();
        let mut progress = Progress::new(&stop);
        progress.bytes_read = MOST_BYTES;
        assert!(progress.is_over());
        assert!(progress.results.truncated);
        assert!(progress.results.note.unwrap().contains("1 GiB"));
    }
}
