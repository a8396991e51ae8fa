//! A budget's `amount`: the place in a call's arguments or facts where its cost stands.
//!
//! It is a path and not CEL, whose arithmetic is binary floating point.

use std::sync::LazyLock;

use lictor_core::{Decimal, Refusal, RefusalCode};
use regex::Regex;
use serde_json::Value;

use crate::Query;

#[expect(clippy::unwrap_used, reason = "the expression is a constant")]
static STEP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^(?:\.([A-Za-z_][A-Za-z0-9_]*)|\[([0-9]+)\]|\["([^"]*)"\]|\['([^']*)'\])"#)
        .unwrap()
});

pub(super) struct Amount {
    text: String,
    is_fact: bool,
    /// A JSON pointer.
    pointer: String,
}

impl Amount {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let mistake = || {
            format!(
                "{text:?} is not a path; write one field of args or facts, such as \"args.total\""
            )
        };
        let rest = text.strip_prefix("args").or(text.strip_prefix("facts"));
        let (mut rest, mut pointer) =
            (rest.filter(|rest| !rest.is_empty()).ok_or_else(mistake)?, String::new());
        while !rest.is_empty() {
            let (step, [name]) = STEP.captures(rest).ok_or_else(mistake)?.extract();
            pointer.extend(["/", &name.replace('~', "~0").replace('/', "~1")]);
            rest = &rest[step.len()..];
        }
        Ok(Self { text: text.to_owned(), is_fact: text.starts_with("facts"), pointer })
    }

    /// The field of `args` that the path starts at.
    pub(super) fn argument(&self) -> Option<&str> {
        self.pointer.split('/').nth(1).filter(|_| !self.is_fact)
    }

    pub(super) fn read(&self, budget: &str, need: &Query<'_>) -> Result<Decimal, Refusal> {
        let refuse = |code, fault| {
            let message = format!(
                "The budget \"{budget}\" takes this call's cost from {}, which {fault}. Give a \
                number of 0 or more, such as 12.50.",
                self.text
            );
            Refusal::new(code, message)
        };
        let root = if self.is_fact { need.facts } else { need.args };
        let amount = match root.pointer(&self.pointer) {
            None | Some(Value::Null) => {
                return Err(refuse(RefusalCode::PriceUnknown, "is missing"));
            }
            Some(Value::Number(number)) => from_number(&number.to_string()),
            Some(Value::String(text)) => from_text(text),
            Some(_) => None,
        };
        match amount {
            None => Err(refuse(RefusalCode::PriceUnknown, "is not a number that can be counted")),
            Some(amount) if amount < Decimal::ZERO => {
                Err(refuse(RefusalCode::InvalidArguments, "is negative"))
            }
            Some(amount) => Ok(amount.abs()),
        }
    }
}

fn from_number(json: &str) -> Option<Decimal> {
    if json.contains('e') { Decimal::from_scientific(json) } else { Decimal::from_str_exact(json) }
        .ok()
}

/// Only plain digits, since the tool may read `1,000`, `010` or `1e3` otherwise than we would.
fn from_text(text: &str) -> Option<Decimal> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, "0"));
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_plain =
        is_digits(whole) && is_digits(fraction) && (whole == "0" || !whole.starts_with('0'));
    Decimal::from_str_exact(text).ok().filter(|_| is_plain)
}
