//! Takes in a whole store, in one transaction.

use lictor_core::Digest;
use lictor_core::journal::{Verified, Verifier};
use lictor_core::store::{RecordFilter, StoreError};

use super::cells::{Cell, cells, transposed};
use super::rows::insert;
use super::session::{Purpose, Session};
use super::{Postgres, records, schema};
use crate::{OrStoreError, Result};

/// The tables whose rows are the same in both stores, and the statement that takes each's.
pub(crate) const TABLES: [(&str, &str); 8] = [
    ("store", "INSERT INTO store SELECT * FROM unnest($1::text[], $2::bytea[], $3::int8[])"),
    ("journal", insert!(journal)),
    ("calls", insert!(calls)),
    ("accounts", insert!(accounts)),
    ("spending", insert!(spending)),
    ("items", insert!(items)),
    ("grants", insert!(grants)),
    ("connectors", insert!(connectors)),
];

/// Dropping it before the commit leaves the database as it was.
pub(crate) struct Import(Session);

impl Import {
    /// Also gives the id and the head of the store that is there already, if there is one.
    pub(crate) async fn begin(
        target: &Postgres,
    ) -> Result<(Self, Option<(String, (i64, Digest))>)> {
        let session = target.dialer.dial(Purpose::SETTING_UP).await?;
        let there = match schema::migrate(&session).await? {
            0 => None,
            _ => Some(schema::identity(&session).await?),
        };
        Ok((Self(session), there.map(|there| (there.id, there.head))))
    }

    pub(crate) async fn insert(&self, sql: &str, rows: Vec<Vec<Cell>>) -> Result<()> {
        self.0.query(sql, &transposed(rows)).await.map(drop)
    }

    /// The first host to start sweeps the `dead`, and gets a number above `last`.
    pub(crate) async fn instances(&self, dead: Vec<i64>, last: i64) -> Result<()> {
        let insert = "INSERT INTO instances (id, has_lapsed) SELECT unnest($1::int8[]), TRUE";
        let skip = "SELECT setval(pg_get_serial_sequence('instances', 'id'), $1, FALSE)";
        let steps = [(insert, vec![Cell::list(dead)]), (skip, cells![last + 1])];
        self.0.pipeline(&steps).await.map(drop)
    }

    /// Checks the chain as the database gives it back.
    pub(crate) async fn verify(&self) -> Result<Verified> {
        let (mut verifier, mut after) = (Verifier::default(), 0);
        loop {
            let (sql, values) = records::records(RecordFilter { after, ..RecordFilter::default() });
            let page = self.0.query(&sql, &values).await?;
            if page.is_empty() {
                return Ok(verifier.finish());
            }
            for entry in page.iter().map(records::entry) {
                let entry = entry?;
                verifier.check(&entry.line().to_string()).or_store_error()?;
                after = entry.seq;
            }
        }
    }

    pub(crate) async fn commit(self) -> Result<()> {
        let analyse = format!("ANALYZE {}", TABLES.map(|(name, _)| name).join(", "));
        self.0.script(&analyse).await?;
        let doubt = |error| StoreError::new(format!("{error}; run this again, which is safe"));
        self.0.script("COMMIT").await.map_err(doubt)
    }
}
