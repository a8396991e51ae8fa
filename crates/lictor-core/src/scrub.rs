//! Finds known secrets in anything that is about to leave the host or be stored.

mod families;
mod spellings;
mod wrapping;

use std::borrow::Cow;
use std::collections::VecDeque;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use aho_corasick::AhoCorasick;
use arc_swap::ArcSwap;
use serde_json::Value;

use self::wrapping::{Joined, LONGEST_BREAK, SHORTEST_LINE};

/// What stands where a secret stood.
pub const REDACTED: &str = "[redacted]";

/// How many values of one credential are still scrubbed after it has rotated past them.
const KEPT_PER_SOURCE: usize = 32;

/// Every secret and token that this process has seen. Clones share one set.
#[derive(Clone, Default)]
pub struct Secrets(Arc<Shared>);

#[derive(Default)]
struct Shared {
    known: Mutex<VecDeque<Known>>,
    scrubber: ArcSwap<Scrubber>,
}

struct Known {
    source: String,
    value: Vec<u8>,
    is_token: bool,
    /// How many bytes follow, if `value` is only how a family of tokens begins.
    rest: usize,
}

struct Spelling {
    bytes: Vec<u8>,
    is_token: bool,
    rest: usize,
}

impl Secrets {
    /// An empty set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Scrubs `value` from now on. `source` names where it came from: the last 32 values of each
    /// source are kept, so that one which rotates for ever takes bounded memory.
    pub fn hide(&self, source: &str, value: &[u8]) {
        self.add(source, value, false, 0);
    }

    /// Scrubs a token that callers present to the host, and keeps it out of outgoing requests.
    pub fn hide_token(&self, source: &str, value: &[u8]) {
        self.add(source, value, true, 0);
    }

    /// The same for every token that has this beginning and this length, whoever issued it.
    #[doc(hidden)]
    pub fn hide_tokens_like(&self, beginning: &str, length: usize) {
        self.add(beginning, beginning.as_bytes(), true, length.saturating_sub(beginning.len()));
    }

    /// A scrubber for all that is known now.
    pub fn scrubber(&self) -> Arc<Scrubber> {
        self.0.scrubber.load_full()
    }

    fn add(&self, source: &str, value: &[u8], is_token: bool, rest: usize) {
        let mut known = self.0.known.lock().unwrap_or_else(PoisonError::into_inner);
        let is_same = |old: &Known| old.source == source && old.value == value;
        if value.is_empty() || known.iter().any(is_same) {
            return;
        }
        let earlier: Vec<_> = (0..known.len()).filter(|&at| known[at].source == source).collect();
        if earlier.len() >= KEPT_PER_SOURCE {
            known.remove(earlier[0]);
        }
        known.push_back(Known { source: source.to_owned(), value: value.to_vec(), is_token, rest });
        self.0.scrubber.store(Arc::new(Scrubber::new(known.iter())));
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secrets(..)")
    }
}

/// Replaces secrets with [`REDACTED`]: raw, percent-encoded, JSON-escaped, or inside base64,
/// which may be cut into lines.
#[derive(Default)]
pub struct Scrubber {
    /// Built at first use: a host adds its tokens one by one, and searches only for them all.
    finder: OnceLock<AhoCorasick>,
    /// What `finder` looks for, in order.
    spellings: Vec<Spelling>,
    /// The least and the most that one takes, on one line. Most keys and values are shorter.
    lengths: (usize, usize),
    /// For each byte that one begins with, a bit for each class of byte that may come next.
    beginnings: Vec<u64>,
}

impl Scrubber {
    fn new<'a>(known: impl Iterator<Item = &'a Known>) -> Self {
        let spell = |secret: &'a Known| {
            spellings::of(&secret.value).into_iter().map(|bytes| {
                // What follows is encoded as its beginning is, and grows about as much.
                let growth = if bytes == secret.value { 0 } else { 2 };
                let rest = (secret.rest * (bytes.len() + growth)).div_ceil(secret.value.len());
                Spelling { bytes, is_token: secret.is_token, rest }
            })
        };
        let mut spellings = Vec::from_iter(known.flat_map(spell));
        spellings.sort_unstable_by(|one, other| one.bytes.cmp(&other.bytes));
        let least = spellings.iter().map(|one| one.bytes.len()).min();
        let most = spellings.iter().map(|one| one.bytes.len() + one.rest).max();
        let lengths = least.zip(most).unwrap_or_default();
        let mut beginnings = vec![0; 256];
        for spelling in &spellings {
            if let [first, second, ..] = spelling.bytes[..] {
                beginnings[usize::from(first)] |= class_of(second);
            }
        }
        Self { finder: OnceLock::new(), spellings, lengths, beginnings }
    }

    #[expect(clippy::expect_used, reason = "building fails only past two billion states")]
    fn finder(&self) -> Option<&AhoCorasick> {
        let patterns = self.spellings.iter().map(|spelling| &spelling.bytes);
        let build = || AhoCorasick::new(patterns).expect("too many secrets to search for");
        (!self.is_empty()).then(|| self.finder.get_or_init(build))
    }

    /// Whether there is nothing to look for.
    pub fn is_empty(&self) -> bool {
        self.spellings.is_empty()
    }

    /// The length of the longest spelling: how far a reader must look past the edge of a page.
    #[doc(hidden)]
    pub fn longest(&self) -> usize {
        match self.lengths.1 {
            0 => 0,
            length => length + (length / SHORTEST_LINE + 1) * LONGEST_BREAK,
        }
    }

    /// Where secrets stand in `bytes`, in order. Those that overlap are one span.
    #[doc(hidden)]
    pub fn spans(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        if bytes.len() < self.lengths.0 {
            return Vec::new();
        }
        let finder = self.finder().filter(|_| !crate::sabotage::bypassed("scrubbing"));
        let Some(finder) = finder else { return Vec::new() };
        let mut spans: Vec<_> =
            finder.find_overlapping_iter(bytes).map(|at| self.extent(at, bytes)).collect();
        if let Some(joined) = Joined::of(bytes) {
            let found = finder.find_overlapping_iter(&joined.bytes);
            let found = found.map(|at| self.extent(at, &joined.bytes));
            spans.extend(found.map(|at| joined.source(at.start)..joined.source(at.end - 1) + 1));
        }
        spans.sort_unstable_by_key(|span| span.start);
        spans.dedup_by(|later, earlier| {
            let overlaps = later.start < earlier.end;
            earlier.end = if overlaps { earlier.end.max(later.end) } else { earlier.end };
            overlaps
        });
        spans
    }

    /// Whether `bytes` hold a token that callers present to the host.
    #[doc(hidden)]
    pub fn holds_token(&self, bytes: &[u8]) -> bool {
        let finder = self.finder().filter(|_| bytes.len() >= self.lengths.0);
        let mut found = finder.into_iter().flat_map(|finder| finder.find_overlapping_iter(bytes));
        found.any(|found| self.spellings[found.pattern()].is_token)
    }

    /// How much of a stream's `pending` bytes can be scrubbed and passed on now. The rest may be
    /// the start of a secret, and must wait for the next chunk or the end.
    pub fn settled(&self, pending: &[u8]) -> usize {
        let wrapped = Joined::of(pending)
            .and_then(|joined| self.unfinished(&joined.bytes).map(|start| joined.source(start)));
        let Some(cut) = self.unfinished(pending).into_iter().chain(wrapped).min() else {
            return pending.len();
        };
        let across = self.spans(pending).into_iter().find(|span| span.contains(&cut));
        across.map_or(cut, |span| span.start)
    }

    /// Where the first secret that `bytes` break off in would start.
    fn unfinished(&self, bytes: &[u8]) -> Option<usize> {
        let longest = self.finder()?.max_pattern_len();
        let start = (bytes.len().saturating_sub(longest)..bytes.len()).find(|&start| {
            let tail = &bytes[start..];
            if let [first, second, ..] = *tail
                && self.beginnings[usize::from(first)] & class_of(second) == 0
            {
                return false;
            }
            // Whatever goes on from the tail comes straight after it in order.
            let next = self.spellings.partition_point(|spelling| *spelling.bytes <= *tail);
            self.spellings.get(next).is_some_and(|spelling| spelling.bytes.starts_with(tail))
        });
        start.into_iter().chain(self.unfinished_in_family(bytes)).min()
    }

    /// `bytes` without secrets.
    pub fn bytes<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let spans = self.spans(bytes);
        if spans.is_empty() {
            return Cow::Borrowed(bytes);
        }
        let (mut clean, mut from) = (Vec::with_capacity(bytes.len()), 0);
        for span in spans {
            clean.extend_from_slice(&bytes[from..span.start]);
            clean.extend_from_slice(REDACTED.as_bytes());
            from = span.end;
        }
        clean.extend_from_slice(&bytes[from..]);
        Cow::Owned(clean)
    }

    /// `text` without secrets.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.bytes(text.as_bytes()) {
            Cow::Borrowed(_) => Cow::Borrowed(text),
            Cow::Owned(clean) => Cow::Owned(String::from_utf8_lossy(&clean).into_owned()),
        }
    }

    /// Scrubs a string in place, and says whether it held a secret.
    pub fn string(&self, text: &mut String) -> bool {
        let Cow::Owned(clean) = self.text(text) else { return false };
        *text = clean;
        true
    }

    /// As [`json`](Self::json), for a value that is copied only if it holds a secret.
    #[doc(hidden)]
    pub fn shared(&self, value: &mut Cow<'_, Value>) {
        if self.finds_in(value) {
            self.json(value.to_mut());
        }
    }

    /// Whether any string or key in `value` holds a secret.
    #[doc(hidden)]
    pub fn finds_in(&self, value: &Value) -> bool {
        let in_text = |text: &str| !self.spans(text.as_bytes()).is_empty();
        match value {
            Value::String(text) => in_text(text),
            Value::Array(items) => items.iter().any(|item| self.finds_in(item)),
            Value::Object(fields) => {
                fields.iter().any(|(key, field)| in_text(key) || self.finds_in(field))
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => false,
        }
    }

    /// Scrubs every string and key in `value`, and says whether any held a secret.
    pub fn json(&self, value: &mut Value) -> bool {
        match value {
            _ if self.is_empty() => false,
            Value::String(text) => self.string(text),
            Value::Array(items) => items.iter_mut().fold(false, |any, item| self.json(item) | any),
            Value::Object(fields) => {
                let in_keys = fields.keys().any(|key| !self.spans(key.as_bytes()).is_empty());
                if in_keys {
                    let scrub = |(key, field): (String, _)| (self.text(&key).into_owned(), field);
                    *fields = std::mem::take(fields).into_iter().map(scrub).collect();
                }
                fields.values_mut().fold(in_keys, |any, field| self.json(field) | any)
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => false,
        }
    }
}

fn class_of(byte: u8) -> u64 {
    1 << (byte % 64)
}

impl fmt::Debug for Scrubber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Scrubber(..)")
    }
}

#[cfg(test)]
mod tests;
