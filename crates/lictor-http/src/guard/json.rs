//! Reads a body as JSON only if every server would read it the same way.

use std::collections::HashSet;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

/// Parsers disagree on which of two equal keys counts, and some match keys without regard to case.
pub(super) fn unambiguous(body: &[u8]) -> Option<Value> {
    serde_json::from_slice(body).ok().map(|Unambiguous(value)| value)
}

struct Unambiguous(Value);

impl<'de> Deserialize<'de> for Unambiguous {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor).map(Self)
    }
}

struct ValueVisitor;

macro_rules! visit_scalars {
    ($($method:ident: $scalar:ty),*) => {$(
        fn $method<E: Error>(self, scalar: $scalar) -> Result<Value, E> {
            Ok(scalar.into())
        }
    )*};
}

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON with no repeated key")
    }

    visit_scalars!(visit_bool: bool, visit_str: &str);
    visit_scalars!(visit_i64: i64, visit_u64: u64, visit_f64: f64);

    fn visit_unit<E: Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(Unambiguous(item)) = source.next_element()? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let (mut fields, mut count) = (Map::new(), 0);
        while let Some((key, Unambiguous(field))) = source.next_entry::<String, _>()? {
            fields.insert(key, field);
            count += 1;
        }
        if count > unlike_keys(&fields) {
            return Err(Error::custom("a repeated key"));
        }
        Ok(fields.into())
    }
}

/// How many keys differ by more than their case.
fn unlike_keys(fields: &Map<String, Value>) -> usize {
    let is_folded = |byte: u8| byte.is_ascii() && !byte.is_ascii_uppercase();
    if fields.keys().all(|key| key.bytes().all(is_folded)) {
        return fields.len();
    }
    // Both ways, so that the long s and the Kelvin sign meet their plain letters.
    HashSet::<String>::from_iter(fields.keys().map(|key| key.to_uppercase().to_lowercase())).len()
}
