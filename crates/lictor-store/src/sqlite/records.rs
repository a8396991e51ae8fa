//! The SQL behind reading and searching the journal.

use lictor_core::CallId;
use lictor_core::journal::Entry;
use lictor_core::store::{Page, RecordFilter, Search, StoreError};
use rusqlite::{Params, params};

use super::OrStoreError;
use super::columns::{Json, Millis};
use super::listings::{OF_AGENT, OF_AGENT_BETWEEN, OF_CALL};
use super::tables::Sql;
use crate::books::Tables;
use crate::paging::{PAGE_BYTES, PAGE_RECORDS, Stretch, containing, kind_fields};

type Result<T> = std::result::Result<T, StoreError>;

/// For a query that something else keeps short.
const BY_AGENT: &str = "(?2 IS NULL OR agent = ?2)";

impl Sql<'_> {
    pub(super) fn records(&self, filter: &RecordFilter) -> Result<Vec<Entry>> {
        let by_call = if filter.call.is_some() { OF_CALL } else { "?3 IS NULL" };
        let by_agent =
            if filter.agent.is_some() && filter.call.is_none() { OF_AGENT } else { BY_AGENT };
        let sql = format!(
            "SELECT seq, body, hash, payload FROM journal
             WHERE seq > ?1 AND {by_agent} AND {by_call} ORDER BY seq LIMIT ?4"
        );
        let values =
            params![filter.after, filter.agent, filter.call.map(CallId::to_row), PAGE_RECORDS];
        self.entries(&sql, values).map(|(entries, _)| entries)
    }

    pub(super) fn search(&self, search: &Search) -> Result<Page<Entry, i64>> {
        let stretch = Stretch::of(search, self.head()?.0);
        let Stretch { low, high, order, limit, is_notable, .. } = stretch;
        let by_call = if search.call.is_some() { OF_CALL } else { "?3 IS NULL" };
        let is_narrow = search.call.is_some() || is_notable;
        let by_agent =
            if search.agent.is_some() && !is_narrow { OF_AGENT_BETWEEN } else { BY_AGENT };
        let notable = if is_notable { "notable" } else { "TRUE" };
        let sql = format!(
            "SELECT seq, body, hash, payload FROM journal
             WHERE seq > ?1 AND seq < ?4 AND {by_agent} AND {by_call} AND {notable}
               AND (?5 IS NULL OR time >= ?5) AND (?6 IS NULL OR time < ?6)
               AND (?7 IS NULL OR EXISTS (SELECT 1 FROM json_each(?7) WHERE instr(body, value)))
               AND (?8 IS NULL OR body LIKE ?8 ESCAPE '^' OR payload LIKE ?8 ESCAPE '^')
             ORDER BY seq {order} LIMIT ?9"
        );
        let kinds = kind_fields(search);
        let values = params![
            low,
            search.agent,
            search.call.map(CallId::to_row),
            high,
            search.since.map(Millis),
            search.until.map(Millis),
            (!kinds.is_empty()).then_some(Json(&kinds)),
            search.text.as_deref().map(containing),
            limit
        ];
        let (entries, was_cut) = self.entries(&sql, values)?;
        Ok(stretch.page(entries, was_cut))
    }

    /// Also says whether their size cut the list short.
    fn entries(&self, sql: &str, values: impl Params) -> Result<(Vec<Entry>, bool)> {
        let mut statement = self.0.prepare_cached(sql).or_store_error()?;
        let (mut entries, mut bytes) = (Vec::new(), 0);
        for entry in statement.query_map(values, entry).or_store_error()? {
            let entry = entry.or_store_error()?;
            bytes += entry.payload.as_ref().map_or(0, String::len);
            entries.push(entry);
            if bytes > PAGE_BYTES {
                return Ok((entries, true));
            }
        }
        Ok((entries, false))
    }
}

/// Reads whatever is there, so that a damaged record is for the verifier to name.
fn entry(row: &rusqlite::Row<'_>) -> rusqlite::Result<Entry> {
    let text = |column| {
        let bytes = row.get_ref(column)?.as_bytes_or_null().unwrap_or_default();
        Ok::<_, rusqlite::Error>(bytes.map(|bytes| String::from_utf8_lossy(bytes).into_owned()))
    };
    let hash = row.get::<_, [u8; 32]>(2).unwrap_or_default().into();
    Ok(Entry { seq: row.get(0)?, body: text(1)?.unwrap_or_default(), hash, payload: text(3)? })
}
