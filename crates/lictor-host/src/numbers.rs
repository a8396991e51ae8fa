//! Finds numbers that would change on their way through the host.
//!
//! A number is held as a 64-bit integer or a double. One that is neither would be judged, approved
//! and sent as some other number, so the call is refused.

use lictor_core::Refusal;

/// `json` is known to be well formed.
pub(crate) fn check(json: &str) -> Result<(), Refusal> {
    match literals(json).find(|literal| !is_kept(literal)) {
        None => Ok(()),
        Some(literal) => Err(Refusal::invalid(format!(
            "The number {literal:.60} has more digits than the host can keep exactly. Round it to \
             15 digits, or send it as a string."
        ))),
    }
}

fn literals(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        loop {
            rest = &rest[rest.find(|c: char| c == '"' || c == '-' || c.is_ascii_digit())?..];
            if let Some(text) = rest.strip_prefix('"') {
                rest = after_string(text)?;
                continue;
            }
            let end = rest.find(|c: char| !c.is_ascii_digit() && !"+-.eE".contains(c));
            let (literal, after) = rest.split_at(end.unwrap_or(rest.len()));
            rest = after;
            return Some(literal);
        }
    })
}

fn after_string(mut text: &str) -> Option<&str> {
    loop {
        let (inside, after) = text.split_once('"')?;
        if inside.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 0 {
            return Some(after);
        }
        text = after;
    }
}

/// Programs print a double with as few digits as will do, or with 17.
fn is_kept(literal: &str) -> bool {
    if literal.parse::<i64>().is_ok() || literal.parse::<u64>().is_ok() {
        return true;
    }
    let Ok(double) = literal.parse::<f64>() else { return false };
    let written = digits(literal);
    written == digits(&format!("{double:e}")) || written == digits(&format!("{double:.16e}"))
}

fn digits(number: &str) -> String {
    let mantissa = number.split(['e', 'E']).next().unwrap_or_default();
    mantissa.replace(['-', '.'], "").trim_matches('0').to_owned()
}

#[cfg(test)]
mod tests {
    use super::check;

    #[test]
    fn what_an_integer_or_a_double_holds_is_let_through() {
        let numbers =
            "[9007199254740993, 18446744073709551615, -0.0, 19.990, 1E+22, 0.10000000000000001]";
        assert_eq!(check(numbers), Ok(()));
        assert_eq!(check(r#"{"a\\": true, "b": "\" 100000000000000000001 é"}"#), Ok(()));
    }

    #[test]
    fn what_would_be_rounded_is_refused() {
        for number in
            ["100000000000000000001", "12345678901234567.89", "20.000000000000000001", "1e-400"]
        {
            let refusal = check(&format!(r#"{{"a\\": [false, {number}]}}"#)).unwrap_err();
            assert!(refusal.message.contains(number), "{refusal}");
        }
    }
}
