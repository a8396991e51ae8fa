//! Call ids: short enough for a small model to copy, and ordered by time so that the store appends.

use std::fmt;
use std::str::FromStr;
use std::sync::atomic::{AtomicU64, Ordering};

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Crockford's base 32, which has no letters that look like digits.
const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
const LENGTH: u32 = 12;
const SECOND_BITS: u32 = 30;
const INSTANCE_BITS: u32 = 10;
const COUNTER_BITS: u32 = 20;

/// The name of one call, such as `c_n3kq2m4x7f9d`. It is no secret.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CallId(u64);

/// Text that is not an id.
#[derive(Clone, Debug, thiserror::Error)]
#[error("that is not an id; copy the whole id, such as c_n3kq2m4x7f9d")]
#[non_exhaustive]
pub struct MalformedId;

impl CallId {
    #[doc(hidden)]
    pub fn to_row(self) -> i64 {
        self.0.cast_signed()
    }

    #[doc(hidden)]
    pub fn from_row(row: i64) -> Self {
        Self(row.cast_unsigned())
    }
}

impl fmt::Display for CallId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digit = |place: u32| char::from(ALPHABET[(self.0 >> (5 * place)) as usize & 31]);
        let text: String = "c_".chars().chain((0..LENGTH).rev().map(digit)).collect();
        f.pad(&text)
    }
}

impl fmt::Debug for CallId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for CallId {
    type Err = MalformedId;

    fn from_str(text: &str) -> Result<Self, MalformedId> {
        let digits = text.strip_prefix("c_").filter(|rest| rest.len() == LENGTH as usize);
        let number = digits.ok_or(MalformedId)?.bytes().try_fold(0, |number, byte| {
            let digit = ALPHABET.iter().position(|&known| known == byte).ok_or(MalformedId)?;
            Ok(number << 5 | digit as u64)
        });
        number.map(Self)
    }
}

impl Serialize for CallId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for CallId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

/// Makes ids without asking the store: the second, the instance's number, and a counter.
#[derive(Debug)]
pub struct CallIds {
    instance: u64,
    /// The second and the counter as one number, which only grows, whatever the clock does.
    last: AtomicU64,
    /// Mixed into the counter, so that ids have no long runs of zeros to miscount.
    mask: u64,
}

impl CallIds {
    /// The ids of the instance that the store gave this number.
    pub fn new(instance: u64) -> Self {
        let mask = u64::from_le_bytes(crate::random());
        Self { instance: low(instance, INSTANCE_BITS), last: AtomicU64::new(0), mask }
    }

    /// An id that this instance has not given before.
    pub fn next(&self, now: Timestamp) -> CallId {
        let floor = now.as_second().max(0).cast_unsigned() << COUNTER_BITS;
        self.last.fetch_max(floor, Ordering::Relaxed);
        let tick = self.last.fetch_add(1, Ordering::Relaxed);
        let second = low(tick >> COUNTER_BITS, SECOND_BITS);
        let counter = low(tick.wrapping_add(self.mask), COUNTER_BITS);
        CallId((second << INSTANCE_BITS | self.instance) << COUNTER_BITS | counter)
    }
}

fn low(number: u64, bits: u32) -> u64 {
    number & ((1 << bits) - 1)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn an_id_reads_back() {
        let id = CallIds::new(7).next(Timestamp::now());
        assert_eq!(id.to_string().parse::<CallId>().unwrap(), id);
        for text in ["", "c_", "c_n3kq2m4x7f9", "c_n3kq2m4x7f9u", "x_n3kq2m4x7f9d", "c_éééééé"]
        {
            assert!(text.parse::<CallId>().is_err(), "{text}");
        }
    }

    #[test]
    fn ids_stay_unique_across_instances_and_when_the_clock_goes_back() {
        let instances = [CallIds::new(1), CallIds::new(2)];
        let mut seen = HashSet::new();
        for second in [100, 101, 100, 99, 101, 102] {
            for ids in instances.iter().cycle().take(2000) {
                assert!(seen.insert(ids.next(Timestamp::from_second(second).unwrap())));
            }
        }
    }
}
