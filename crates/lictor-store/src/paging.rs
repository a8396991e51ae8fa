//! Where pages end, and which stretch of the journal one page of a search looks through.

use lictor_core::journal::Entry;
use lictor_core::store::{Item, ItemFilter, Page, Search};
use serde_json::json;

/// A page ends with the item that takes its payloads past this.
pub(crate) const PAGE_BYTES: usize = 4 << 20;
pub(crate) const PAGE_RECORDS: u32 = 1000;
/// How many records one page of a search looks through, where no index narrows it.
const STRETCH: i64 = 20_000;

/// One page of a search.
pub(crate) struct Stretch {
    /// Both ends are left out.
    pub(crate) low: i64,
    pub(crate) high: i64,
    pub(crate) order: &'static str,
    pub(crate) limit: u32,
    /// Whether it wants no routine record.
    pub(crate) is_notable: bool,
    newest_first: bool,
    head: i64,
}

impl Stretch {
    pub(crate) fn of(search: &Search, head: i64) -> Self {
        let is_notable =
            !search.kinds.is_empty() && !search.kinds.iter().any(|kind| kind.is_routine());
        let stretch = match (search.call, is_notable) {
            (Some(_), _) => i64::MAX,
            (None, true) => 10 * STRETCH,
            (None, false) => STRETCH,
        };
        let (low, high, order) = if search.newest_first {
            let high = search.after.unwrap_or(i64::MAX).clamp(0, head + 1);
            ((high - 1).saturating_sub(stretch).max(0), high, "DESC")
        } else {
            let low = search.after.unwrap_or(0).max(0);
            (low, low.saturating_add(stretch).min(head) + 1, "ASC")
        };
        let (limit, newest_first) = (search.limit.clamp(1, PAGE_RECORDS), search.newest_first);
        Self { low, high, order, limit, is_notable, newest_first, head }
    }

    /// `was_cut` says whether their size cut the list of `entries` short.
    pub(crate) fn page(&self, entries: Vec<Entry>, was_cut: bool) -> Page<Entry, i64> {
        let is_full = was_cut || entries.len() == self.limit as usize;
        let reached = match entries.last().filter(|_| is_full) {
            Some(last) => last.seq,
            None if self.newest_first => self.low + 1,
            None => self.high - 1,
        };
        let has_more = if self.newest_first { reached > 1 } else { reached < self.head };
        Page::new(entries, has_more.then_some(reached))
    }
}

/// For each kind that is wanted, text that only a record of that kind holds.
pub(crate) fn kind_fields(search: &Search) -> Vec<String> {
    search.kinds.iter().map(|kind| format!("\"kind\":{}", json!(kind))).collect()
}

/// A LIKE pattern, with `^` as its escape, for JSON that has `text` in one of its strings.
pub(crate) fn containing(text: &str) -> String {
    let quoted = json!(text).to_string();
    let escaped = quoted[1..quoted.len() - 1].replace('^', "^^");
    format!("%{}%", escaped.replace('%', "^%").replace('_', "^_"))
}

/// `items` was read with room for one more than the filter's limit.
pub(crate) fn page_of_items(mut items: Vec<Item>, filter: &ItemFilter) -> Page<Item, String> {
    let limit = filter.limit.max(1) as usize;
    let has_more = items.len() > limit;
    items.truncate(limit);
    let next = items.last().filter(|_| has_more).map(|item| item.key.clone());
    Page::new(items, next)
}
