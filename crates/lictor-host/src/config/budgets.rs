//! A budget as it is written. Its numbers never pass through a float.

use lictor_core::Decimal;
use lictor_policy::Budget;

use super::ConfigError;
use super::layers::Layers;
use super::schema;
use super::values::Written;

pub(super) fn budget(
    index: usize,
    written: &schema::Budget,
    layers: &Layers,
) -> Result<Budget, ConfigError> {
    let index = index.to_string();
    let key = ["budgets", &index, "limit"];
    let fix = "write a number of up to 28 digits, with no symbol or comma, such as 100 or \"5.00\"";
    let limit = decimal(&written.limit, &key, layers).ok_or_else(|| layers.mistake(&key, fix))?;
    let budget = Budget::new(&written.id, written.unit.clone(), limit).actions(&written.actions);
    let budget = written.resources.iter().fold(budget, Budget::resources);
    let budget = written.agents.iter().fold(budget, Budget::agents);
    let budget = written.per.iter().map(|per| per.0).fold(budget, Budget::per);
    let budget = written.amount.iter().fold(budget, Budget::amount);
    let warn_at = written
        .warn_at
        .as_ref()
        .map(|written| share(written, &["budgets", &index, "warn_at"], layers));
    let budget = warn_at.transpose()?.into_iter().fold(budget, Budget::warn_at);
    Ok(written.window.iter().map(|window| window.0).fold(budget, Budget::window))
}

pub(super) fn decimal(written: &Written, key: &[&str], layers: &Layers) -> Option<Decimal> {
    match written {
        Written::Text(text) => exact(text),
        Written::Whole(number) => Some(Decimal::from(*number)),
        Written::Other(_) => layers.document.typed(key).and_then(exact),
    }
}

fn share(written: &Written, key: &[&str], layers: &Layers) -> Result<Decimal, ConfigError> {
    let share = match written {
        Written::Text(text) if text.ends_with('%') => {
            exact(text.trim_end_matches('%')).map(|percent| percent / Decimal::ONE_HUNDRED)
        }
        _ => decimal(written, key, layers),
    };
    share.ok_or_else(|| layers.mistake(key, "write a share of the limit, such as 0.8 or \"80%\""))
}

/// The number as it was typed, or nothing if a decimal cannot hold it all.
fn exact(text: &str) -> Option<Decimal> {
    let text = text.trim().replace('_', "");
    match text.split_once(['e', 'E']) {
        Some((digits, _)) => {
            Decimal::from_str_exact(digits).and_then(|_| Decimal::from_scientific(&text)).ok()
        }
        None => Decimal::from_str_exact(&text).ok(),
    }
}
