//! The SQL behind reading and searching the journal.

use lictor_core::journal::Entry;
use lictor_core::store::{Page, RecordFilter, Search};

use super::cells::{Cell, Columns};
use super::keeper::HEAD;
use super::pool::{Conditions, Pool};
use crate::Result;
use crate::paging::{PAGE_BYTES, PAGE_RECORDS, Stretch, containing, kind_fields};

impl Pool {
    pub(super) async fn records(&self, filter: RecordFilter) -> Result<Vec<Entry>> {
        let (sql, values) = records(filter);
        self.all(sql, values, entry).await
    }

    pub(super) async fn search(&self, search: Search) -> Result<Page<Entry, i64>> {
        let head = self.all(HEAD, Vec::new(), |row| row.at(0)).await?.pop();
        let (stretch, kinds) = (Stretch::of(&search, head.unwrap_or(0)), kind_fields(&search));
        let text = search.text.as_deref().map(containing);
        let conditions = Conditions::default()
            .and("seq > ?", Some(stretch.low))
            .and("seq < ?", Some(stretch.high))
            .and("agent = ?", search.agent)
            .and("call_id = ?", search.call)
            .and_plainly(stretch.is_notable.then(|| "notable".into()))
            .and("time >= ?", search.since)
            .and("time < ?", search.until)
            .and(
                "EXISTS (SELECT 1 FROM unnest(?::text[]) kind WHERE strpos(body, kind) > 0)",
                (!kinds.is_empty()).then(|| Cell::list(kinds)),
            )
            .and("(body ILIKE ? ESCAPE '^' OR payload ILIKE ? ESCAPE '^')", text);
        let (sql, values) = page(conditions, stretch.order, stretch.limit);
        let entries = self.all(sql, values, entry).await?;
        let bytes: usize = entries.iter().flat_map(|one| &one.payload).map(String::len).sum();
        Ok(stretch.page(entries, bytes > PAGE_BYTES))
    }
}

pub(super) fn records(filter: RecordFilter) -> (String, Vec<Cell>) {
    let conditions = Conditions::default()
        .and("seq > ?", Some(filter.after))
        .and("agent = ?", filter.agent)
        .and("call_id = ?", filter.call);
    page(conditions, "ASC", PAGE_RECORDS)
}

/// The server cuts the page, so that the payloads beyond it are never read or sent.
fn page(mut conditions: Conditions, order: &str, limit: u32) -> (String, Vec<Cell>) {
    let limit = conditions.bind(i64::from(limit));
    let sql = format!(
        "SELECT seq, body, hash, payload FROM (
            SELECT *, sum(size) OVER (ORDER BY seq {order}) - size AS earlier FROM (
                SELECT seq, body, hash, payload, coalesce(octet_length(payload), 0) AS size
                FROM journal WHERE {} ORDER BY seq {order} LIMIT {limit}) found
         ) sized WHERE earlier <= {PAGE_BYTES} ORDER BY seq {order}",
        conditions.sql()
    );
    (sql, conditions.values)
}

/// Reads whatever is there, so that a damaged record is for the verifier to name.
pub(super) fn entry(row: &tokio_postgres::Row) -> Result<Entry> {
    let (body, hash) = (row.at(1).unwrap_or_default(), row.at(2).unwrap_or_default());
    Ok(Entry { seq: row.at(0)?, body, hash, payload: row.at(3)? })
}
