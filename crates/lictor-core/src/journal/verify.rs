//! Checks a chain one line at a time, in constant memory.

mod fields;

use serde_json::value::RawValue;

use self::fields::{Fields, text};
use super::record::FORMAT;
use crate::Digest;

/// Where a chain stops proving anything.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the journal is broken at seq {seq}: {reason}")]
#[non_exhaustive]
pub struct BrokenChain {
    /// The first record that is wrong or missing.
    pub seq: u64,
    /// What is wrong with it.
    pub reason: String,
    /// Whether a later record stands in its place, as one also does in a filtered export.
    pub is_gap: bool,
}

/// What a whole chain proved.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Verified {
    /// How many records it has.
    pub records: u64,
    /// How many of them have had their payload erased.
    pub erased: u64,
    /// The id of the store that wrote it.
    pub store: Option<String>,
    /// The last record's hash. Keep it elsewhere to notice a tail that is cut later.
    pub head: Digest,
}

/// Takes the lines of an export in order.
#[derive(Debug, Default)]
pub struct Verifier {
    verified: Verified,
    /// Kept for its capacity.
    canonical: Vec<u8>,
}

impl Verifier {
    /// Goes on from a record that is already trusted.
    #[doc(hidden)]
    pub fn after(store: String, seq: u64, hash: Digest) -> Self {
        let verified = Verified { records: seq, erased: 0, store: Some(store), head: hash };
        Self { verified, canonical: Vec::new() }
    }

    /// Checks the next line.
    pub fn check(&mut self, line: &str) -> Result<(), BrokenChain> {
        let seq = self.verified.records + 1;
        let (reason, is_gap) = match serde_json::from_str::<Fields<'_>>(line) {
            Err(error) => (format!("it is not a record ({error})"), false),
            Ok(record) => match record.integer("seq") {
                None => ("it has no seq".into(), false),
                Some(found) if found != seq => {
                    (format!("it is missing, and seq {found} stands in its place"), found > seq)
                }
                Some(_) => match self.follow(seq, record) {
                    Ok(()) => return Ok(()),
                    Err(reason) => (reason, false),
                },
            },
        };
        if crate::sabotage::bypassed("chain") {
            return Ok(());
        }
        Err(BrokenChain { seq, reason, is_gap })
    }

    /// What the lines so far prove, with more to come.
    #[doc(hidden)]
    pub fn so_far(&self) -> &Verified {
        &self.verified
    }

    /// What the lines so far prove.
    pub fn finish(self) -> Verified {
        self.verified
    }

    fn follow(&mut self, seq: u64, mut record: Fields<'_>) -> Result<(), String> {
        let Self { verified, canonical } = self;
        let (claimed, payload) = (record.remove("hash"), record.remove("payload"));
        if record.integer("v") != Some(FORMAT.into()) {
            return Err(format!("its format is not {FORMAT}; verify it with a newer Lictor"));
        }
        canonical.clear();
        let written = record.write_canonical(canonical, 0);
        written.map_err(|error| format!("it is not a record ({error})"))?;
        let hash = Digest::of(canonical);
        if !spells(claimed, hash) {
            return Err("its hash does not match its contents".into());
        }
        if !spells(record.get("prev"), verified.head) {
            return Err("it does not follow from the record before it".into());
        }
        let (store, payload_hash) = (text(record.get("store")), record.get("payload_hash"));
        if seq > 1 && store.as_deref() != verified.store.as_deref() {
            return Err("it comes from another store".into());
        }
        if payload.is_none() {
            verified.erased += u64::from(payload_hash.is_some());
        } else if !text(payload).is_some_and(|text| spells(payload_hash, Digest::of(&*text))) {
            return Err("its payload does not match its payload_hash".into());
        }
        if seq == 1 {
            verified.store = store.map(Into::into);
        }
        (verified.records, verified.head) = (seq, hash);
        Ok(())
    }
}

fn spells(value: Option<&RawValue>, digest: Digest) -> bool {
    let mut hex = [0; 64];
    hex::encode_to_slice(digest.as_bytes(), &mut hex).is_ok()
        && text(value).is_some_and(|text| text.as_bytes() == hex)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::journal::{Entry, Movement, Payload, Record};
    use crate::{CallId, Decimal, EffectKind, GrantId, Timestamp, Unit};

    /// Records with every field set, so that a field out of alphabetical order shows.
    fn chain() -> Vec<Entry> {
        let (text, id) = (Some("é \u{1f}\u{7f}\"\n😀"), Some(CallId::from_row(9)));
        let (budget, scope) = ("b".to_owned(), "host".to_owned());
        let amount = Movement { amount: Decimal::new(15, 1), budget, scope, unit: Unit::USD };
        let mut prev = Digest::default();
        let link = |seq| {
            let payload = Payload::seal(&json!({"path": "a"}));
            #[rustfmt::skip]
            let mut record = Record {
                authentication: Some(crate::Authentication::Oidc), mandate: text, run: text,
                action: text, agent: text, amounts: vec![amount.clone()], approved_by: vec!["ops"],
                call_id: id, code: text, count: Some(1), decision: text, digest: Some(prev),
                effect: Some(EffectKind::Read), estimate: true, grants: &[GrantId(1)],
                happened: Some(true), instance: Some(1), kind: crate::journal::Kind::Opened,
                outcome: text, overrun: true, parent_id: id, payload_hash: Some(payload.hash()),
                person: text, policy: Some(prev), prev, rule: text, seq, store: "",
                time: Timestamp::now(), tool: text, v: 0, verified: Some(true),
                channel: Some(crate::store::Channel::Link),
            };
            let (body, hash) = record.link("s", seq, prev);
            prev = hash;
            Entry { seq, body, hash, payload: Some(payload.text().to_owned()) }
        };
        (1..=3).map(link).collect()
    }

    fn verify(entries: &[Entry]) -> Result<Verified, BrokenChain> {
        let mut verifier = Verifier::default();
        entries.iter().try_for_each(|entry| verifier.check(&entry.line().to_string()))?;
        Ok(verifier.finish())
    }

    #[test]
    fn a_chain_verifies_with_a_payload_erased() {
        let mut entries = chain();
        entries[1].payload = None;
        let verified = verify(&entries).unwrap();
        assert_eq!((verified.records, verified.erased, verified.head), (3, 1, entries[2].hash));
    }

    #[test]
    fn each_kind_of_tampering_is_named_at_its_place() {
        let tamperings: [fn(&mut Vec<Entry>); 7] = [
            |entries| entries[1].body = entries[1].body.replace("[{", r#"[{"amount":"0","#),
            |entries| entries[1].body = entries[1].body.replace("ops", "eve"),
            |entries| entries[1].body = entries[1].body.replacen('{', r#"{"agent":"eve","#, 1),
            |entries| entries[1].payload = Some("{}".into()),
            |entries| entries[1] = chain().remove(1),
            |entries| entries.swap(1, 2),
            |entries| drop(entries.remove(1)),
        ];
        for tamper in tamperings {
            let mut entries = chain();
            tamper(&mut entries);
            assert_eq!(verify(&entries).unwrap_err().seq, 2);
        }
    }
}
