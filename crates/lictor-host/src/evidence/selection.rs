//! Reads the journal, or a part of it, one bounded page at a time.

use std::collections::BTreeMap;

use lictor_core::journal::Entry;
use lictor_core::store::{CallFilter, RecordFilter, Search, StoreError};
use lictor_core::{CallId, Timestamp};
use lictor_layers::parts::Insides;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Host;

const PAGE_RECORDS: u32 = 1000;
const PAGE_BYTES: usize = 4 << 20;
const LARGEST_FAMILY: usize = 50_000;

/// Which records to read.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Selection {
    /// Only those after this seq: the last page's `next`.
    pub after: u64,
    /// Only those up to this seq: the first page's `end`, so that a busy host's export ends.
    pub end: Option<u64>,
    /// Only those from this time on, in RFC 3339.
    #[schemars(with = "Option<String>")]
    pub since: Option<Timestamp>,
    /// Only those before this time.
    #[schemars(with = "Option<String>")]
    pub until: Option<Timestamp>,
    /// Only this agent's.
    pub agent: Option<String>,
    /// Only those of this call, and of the calls below it.
    #[schemars(with = "Option<String>")]
    pub call: Option<CallId>,
}

/// A page of the journal. It can be empty and still have a `next`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Excerpt {
    /// Each record as a line of an export.
    pub records: Vec<String>,
    /// The `after` of the next page, unless this is the last.
    pub next: Option<u64>,
    /// The seq at which the last page ends.
    pub end: u64,
}

impl Selection {
    /// Whether it may leave records out.
    pub fn is_filtered(&self) -> bool {
        let by_time = self.since.or(self.until).is_some();
        self.after > 0 || by_time || self.agent.is_some() || self.call.is_some()
    }

    /// Moves past `page`, and says whether there is another.
    pub fn advance(&mut self, page: &Excerpt) -> bool {
        let Some(next) = page.next.filter(|next| *next > self.after) else { return false };
        (self.after, self.end) = (next, Some(page.end));
        true
    }
}

/// The first page of a selection.
pub async fn excerpt(host: &Host, selection: &Selection) -> Result<Excerpt, StoreError> {
    let insides = Insides(&host.kernel);
    let to_row = |seq: u64| i64::try_from(seq).unwrap_or(i64::MAX);
    // The handle's own idea of the head can lag behind another process's writes.
    let newest = Search { newest_first: true, limit: 1, ..Search::default() };
    let end = match selection.end {
        Some(end) => to_row(end),
        None => {
            insides.wait(insides.store().search(newest)).await?.items.pop().map_or(0, |e| e.seq)
        }
    };
    let search = Search {
        after: Some(to_row(selection.after)),
        agent: selection.agent.clone(),
        since: selection.since,
        until: selection.until,
        limit: PAGE_RECORDS,
        ..Search::default()
    };
    let (entries, next) = match selection.call {
        Some(call) => of_family(insides, call, search).await?,
        // Unlike a search, this leaps any gap in a damaged chain.
        None if search.since.or(search.until).is_none() => {
            let (after, agent) = (to_row(selection.after), search.agent);
            let filter = RecordFilter { after, agent, call: None };
            let entries = insides.wait(insides.store().records(filter)).await?;
            let next = entries.last().map(|last| last.seq);
            (entries, next)
        }
        None => insides.wait(insides.store().search(search)).await.map(|p| (p.items, p.next))?,
    };
    let wanted = entries.iter().take_while(|entry| entry.seq <= end);
    Ok(Excerpt {
        records: wanted.map(|entry| entry.line().to_string()).collect(),
        next: next.filter(|next| *next < end).map(i64::unsigned_abs),
        end: end.unsigned_abs(),
    })
}

/// Merges the records of a call and its descendants, as far as all of them are known.
async fn of_family(
    insides: Insides<'_>,
    call: CallId,
    search: Search,
) -> Result<(Vec<Entry>, Option<i64>), StoreError> {
    let size = |entry: &Entry| entry.payload.as_ref().map_or(0, String::len);
    let (mut found, mut bytes, mut horizon) = (BTreeMap::new(), 0, i64::MAX);
    for member in family(insides, call).await? {
        let search = Search { call: Some(member), ..search.clone() };
        let page = insides.wait(insides.store().search(search)).await?;
        horizon = horizon.min(page.next.unwrap_or(i64::MAX));
        bytes += page.items.iter().map(size).sum::<usize>();
        found.extend(page.items.into_iter().map(|entry| (entry.seq, entry)));
        while (found.len() > PAGE_RECORDS as usize || (bytes > PAGE_BYTES && found.len() > 1))
            && let Some((seq, entry)) = found.pop_last()
        {
            (bytes, horizon) = (bytes - size(&entry), horizon.min(seq - 1));
        }
    }
    let entries = found.into_values().take_while(|entry| entry.seq <= horizon).collect();
    Ok((entries, (horizon < i64::MAX).then_some(horizon)))
}

async fn family(insides: Insides<'_>, call: CallId) -> Result<Vec<CallId>, StoreError> {
    let (mut members, mut visited, mut after) = (vec![call], 0, None);
    while let parent @ Some(_) = members.get(visited).copied() {
        let filter = CallFilter { parent, after, limit: PAGE_RECORDS, ..CallFilter::default() };
        let page = insides.wait(insides.store().calls(filter)).await?;
        members.extend(page.items.iter().map(|child| child.id));
        after = page.next;
        visited += usize::from(after.is_none());
        if members.len() > LARGEST_FAMILY {
            return Err(StoreError::new(format!(
                "{call} has over {LARGEST_FAMILY} calls below it; export by agent and time"
            )));
        }
    }
    Ok(members)
}
