//! The tokens that a provider says it counted, however it spells them.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::document::items;

/// No one call uses this many, so a larger count is a fault and not a bill.
const ABSURD: f64 = u32::MAX as f64;

const INPUT: &[&str] = &["/prompt_tokens", "/input_tokens"];
const OUTPUT: &[&str] = &["/completion_tokens", "/output_tokens"];
const CACHE_READ: &[&str] = &[
    "/prompt_tokens_details/cached_tokens",
    "/input_tokens_details/cached_tokens",
    "/cache_read_input_tokens",
    "/prompt_cache_hit_tokens",
    "/cached_tokens",
];
const CACHE_WRITE: &[&str] = &[
    "/prompt_tokens_details/cache_write_tokens",
    "/prompt_tokens_details/cache_creation_tokens",
    "/prompt_tokens_details/cache_creation_input_tokens",
    "/input_tokens_details/cache_write_tokens",
    "/cache_creation_input_tokens",
];
const SHORT_WRITE: &[&str] = &["/cache_creation/ephemeral_5m_input_tokens"];
const LONG_WRITE: &[&str] = &[
    "/cache_creation/ephemeral_1h_input_tokens",
    "/input_tokens_details/cache_write_tokens_details/ttl_12h_tokens",
];
const REASONING: &[&str] = &[
    "/completion_tokens_details/reasoning_tokens",
    "/output_tokens_details/reasoning_tokens",
    "/reasoning_tokens",
];

/// A call's tokens, by class. No token is in two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    /// Input that was neither read from the provider's cache nor written to it.
    pub input: u64,
    /// Input that was read from the cache.
    pub cache_read: u64,
    /// Input that was written to the cache for the usual time.
    pub cache_write: u64,
    /// Input that was written to the cache for longer.
    pub cache_write_long: u64,
    /// Output, with the model's reasoning.
    pub output: u64,
}

/// A count that is negative, absurd or no number.
struct Unreadable;

impl Usage {
    /// All the classes together, which is what a budget of tokens is charged.
    pub fn total(self) -> u64 {
        self.all_input().saturating_add(self.output)
    }

    pub(crate) fn all_input(self) -> u64 {
        let classes = [self.input, self.cache_read, self.cache_write, self.cache_write_long];
        classes.into_iter().fold(0, u64::saturating_add)
    }

    /// Nothing, unless the report is whole and makes sense.
    pub(crate) fn read(report: &Value) -> Option<Self> {
        let mut usage = Self::of_one_pass(report).ok()??;
        // Anthropic leaves the passes that are not the answer, such as compaction, out of its sums.
        for pass in items(&report["iterations"]).iter().filter(|pass| pass["type"] != "message") {
            let more = Self::of_one_pass(pass).ok()??;
            usage.input += more.input;
            usage.cache_read += more.cache_read;
            usage.cache_write += more.cache_write;
            usage.cache_write_long += more.cache_write_long;
            usage.output += more.output;
        }
        // Some servers write zeros when they have not counted.
        (usage.total() > 0).then_some(usage)
    }

    fn of_one_pass(report: &Value) -> Result<Option<Self>, Unreadable> {
        let or_zero = |spellings| count(report, spellings).map(Option::unwrap_or_default);
        let (output, total) = (count(report, OUTPUT)?, count(report, &["/total_tokens"])?);
        let Some(input) = count(report, INPUT)?.filter(|_| output.or(total).is_some()) else {
            return Ok(None);
        };
        let (cache_read, long) = (or_zero(CACHE_READ)?, or_zero(LONG_WRITE)?);
        let written = or_zero(CACHE_WRITE)?.max(or_zero(SHORT_WRITE)? + long);
        // OpenAI counts cached tokens inside the input, and Anthropic beside it.
        let is_inside =
            ["prompt_tokens", "input_tokens_details"].iter().any(|at| !report[at].is_null());
        let input = input.checked_sub(cache_read + written).filter(|_| is_inside).unwrap_or(input);
        let mut usage = Self {
            input,
            cache_read,
            cache_write: written - long,
            cache_write_long: long,
            output: output.unwrap_or_default(),
        };
        // Some servers count reasoning beside the output. It shows in their total, or by its size.
        let reasoning = or_zero(REASONING)?;
        let beside = if reasoning > usage.output { reasoning } else { 0 };
        usage.output += total.unwrap_or_default().saturating_sub(usage.total()).max(beside);
        Ok(Some(usage))
    }
}

/// The largest count under any of these spellings.
fn count(report: &Value, spellings: &[&str]) -> Result<Option<u64>, Unreadable> {
    let fields = spellings.iter().filter_map(|at| report.pointer(at));
    fields.filter(|field| !field.is_null()).try_fold(None, |most, field| {
        let number = field.as_f64().or_else(|| field.as_str()?.trim().parse().ok());
        let number = number.filter(|number| (0.0..=ABSURD).contains(number)).ok_or(Unreadable)?;
        Ok(most.max(Some(number.ceil() as u64)))
    })
}
