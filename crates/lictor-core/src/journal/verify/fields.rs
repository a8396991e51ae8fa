//! A JSON object's fields as they were written, and their RFC 8785 form.
//!
//! Nearly every value in a record has only one spelling and is copied. The rest go through an
//! implementation of the RFC, so a line gives the same hash however it was formatted.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;

use serde::de::{self, Deserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Result, Value};

/// As deep as records go. Below it, serde_json's own limit on nesting applies.
const DEEPEST: u8 = 3;
/// Any integer this short is below 2^53.
const EXACT_DIGITS: usize = 15;

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// An object in which no name stands twice: readers disagree on which of two values counts.
pub(super) struct Fields<'a>(Vec<(Cow<'a, str>, &'a RawValue)>);

impl<'a> Fields<'a> {
    pub(super) fn get(&self, name: &str) -> Option<&'a RawValue> {
        self.0.iter().find(|(own, _)| own == name).map(|(_, value)| *value)
    }

    pub(super) fn remove(&mut self, name: &str) -> Option<&'a RawValue> {
        self.0.iter().position(|(own, _)| own == name).map(|at| self.0.remove(at).1)
    }

    pub(super) fn integer(&self, name: &str) -> Option<u64> {
        self.get(name)?.get().parse().ok()
    }

    pub(super) fn write_canonical(&self, out: &mut Vec<u8>, depth: u8) -> Result<()> {
        out.push(b'{');
        for (at, (name, value)) in self.0.iter().enumerate() {
            out.extend((at > 0).then_some(b','));
            match name {
                // It is borrowed only if it was written with no escape.
                Cow::Borrowed(name) => {
                    ["\"", name, "\""].iter().for_each(|part| out.extend(part.as_bytes()));
                }
                Cow::Owned(name) => write_slowly(name, out)?,
            }
            out.push(b':');
            write_value(value.get(), out, depth + 1)?;
        }
        out.push(b'}');
        Ok(())
    }
}

/// The value, if it is a string.
pub(super) fn text(value: Option<&RawValue>) -> Option<Cow<'_, str>> {
    serde_json::from_str(value?.get()).ok().map(|Text(text)| text)
}

fn write_value(json: &str, out: &mut Vec<u8>, depth: u8) -> Result<()> {
    match json.as_bytes() {
        whole @ (b"true" | b"false") => out.extend(whole),
        whole @ [b'"', ..] if memchr::memchr(b'\\', whole).is_none() => out.extend(whole),
        whole if whole.len() <= EXACT_DIGITS && whole.iter().all(u8::is_ascii_digit) => {
            out.extend(whole);
        }
        [b'{', ..] if depth < DEEPEST => {
            serde_json::from_str::<Fields<'_>>(json)?.write_canonical(out, depth)?;
        }
        [b'[', ..] if depth < DEEPEST => {
            out.push(b'[');
            for (at, item) in serde_json::from_str::<Vec<&RawValue>>(json)?.iter().enumerate() {
                out.extend((at > 0).then_some(b','));
                write_value(item.get(), out, depth + 1)?;
            }
            out.push(b']');
        }
        _ => write_slowly(&serde_json::from_str::<Value>(json)?, out)?,
    }
    Ok(())
}

fn write_slowly(value: &impl Serialize, out: &mut Vec<u8>) -> Result<()> {
    out.extend(serde_json_canonicalizer::to_vec(value)?);
    Ok(())
}

fn in_utf16_order(one: &str, other: &str) -> Ordering {
    if one.is_ascii() { one.cmp(other) } else { one.encode_utf16().cmp(other.encode_utf16()) }
}

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::with_capacity(24)))
    }
}

impl<'de> Visitor<'de> for Fields<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> std::result::Result<Self, A::Error> {
        while let Some((Text(name), value)) = map.next_entry()? {
            self.0.push((name, value));
        }
        self.0.sort_unstable_by(|(one, _), (other, _)| in_utf16_order(one, other));
        if self.0.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            return Err(de::Error::custom("a field stands twice"));
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn values() -> impl Strategy<Value = Value> {
        let text = "[a-c\"\\\\\n\u{1}\u{7f}é\u{ff21}😀]{0,4}";
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            (any::<i64>(), 0..64u32).prop_map(|(number, shift)| Value::from(number >> shift)),
            any::<f64>().prop_map(Value::from),
            text.prop_map(Value::from),
        ];
        leaf.prop_recursive(5, 40, 5, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::btree_map(text, inner, 0..5).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #[test]
        fn the_short_cuts_agree_with_the_rfc(value in values()) {
            let expected = serde_json_canonicalizer::to_vec(&value).unwrap();
            let respelled = format!("{value:#}").replace('é', "\\u00E9");
            for written in [value.to_string(), respelled] {
                let mut found = Vec::new();
                write_value(&written, &mut found, 0).unwrap();
                prop_assert_eq!(&found, &expected, "{}", written);
            }
        }
    }
}
