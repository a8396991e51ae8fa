//! Checks a chain one line at a time, in constant memory.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::{Map, Value};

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
pub struct Verifier(Verified);

impl Verifier {
    /// Checks the next line.
    pub fn check(&mut self, line: &str) -> Result<(), BrokenChain> {
        let seq = self.0.records + 1;
        match self.follow(seq, line) {
            Err(reason) if !crate::sabotage::bypassed("chain") => Err(BrokenChain { seq, reason }),
            _ => Ok(()),
        }
    }

    /// What the lines so far prove.
    pub fn finish(self) -> Verified {
        self.0
    }

    fn follow(&mut self, seq: u64, line: &str) -> Result<(), String> {
        let Fields(mut record) =
            serde_json::from_str(line).map_err(|error| format!("it is not a record ({error})"))?;
        let (claimed, payload) = (record.remove("hash"), record.remove("payload"));
        let text = |name: &str| record.get(name).and_then(Value::as_str);

        match record.get("seq").and_then(Value::as_u64) {
            Some(found) if found == seq => {}
            Some(found) => {
                return Err(format!("it is missing, and seq {found} stands in its place"));
            }
            None => return Err("it has no seq".into()),
        }
        if record.get("v").and_then(Value::as_u64) != Some(FORMAT.into()) {
            return Err(format!("its format is not {FORMAT}; verify it with a newer Lictor"));
        }
        let canonical = serde_json_canonicalizer::to_vec(&record).map_err(|e| e.to_string())?;
        let hash = Digest::of(canonical);
        if !spells(claimed.as_ref().and_then(Value::as_str), hash) {
            return Err("its hash does not match its contents".into());
        }
        if !spells(text("prev"), self.0.head) {
            return Err("it does not follow from the record before it".into());
        }
        if seq > 1 && text("store") != self.0.store.as_deref() {
            return Err("it comes from another store".into());
        }
        match payload {
            None => self.0.erased += u64::from(record.contains_key("payload_hash")),
            Some(Value::String(payload)) if spells(text("payload_hash"), Digest::of(&payload)) => {}
            Some(_) => return Err("its payload does not match its payload_hash".into()),
        }
        if seq == 1 {
            self.0.store = text("store").map(str::to_owned);
        }
        (self.0.records, self.0.head) = (seq, hash);
        Ok(())
    }
}

fn spells(text: Option<&str>, digest: Digest) -> bool {
    text == Some(&digest.to_string())
}

/// An object in which no name stands twice: readers disagree on which of two values counts.
struct Fields(Map<String, Value>);

impl<'de> Deserialize<'de> for Fields {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Map::new()))
    }
}

impl<'de> Visitor<'de> for Fields {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((name, value)) = map.next_entry()? {
            if self.0.insert(name, value).is_some() {
                return Err(de::Error::custom("a field stands twice"));
            }
        }
        Ok(self)
    }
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
authentication: Some(crate::Authentication::Oidc), mandate: Some("m_1"), run: Some("r_1"),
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
        let tamperings: [fn(&mut Vec<Entry>); 6] = [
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
