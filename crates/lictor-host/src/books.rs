//! The budgets' allowances, a page at a time.

use lictor_core::Balance;
use lictor_core::store::Page;
use lictor_layers::{Desk, DeskError};

const BALANCES_A_PAGE: usize = 1000;
/// Begins a cursor among the policy's allowances. Any other is among the mandates.
const IN_POLICY: &str = "b_";

/// The allowances of the policy's budgets, and then those of mandates' own.
pub(crate) async fn balances(
    desk: &Desk,
    after: Option<String>,
) -> Result<Page<Balance, String>, DeskError> {
    if after.as_ref().is_some_and(|after| !after.starts_with(IN_POLICY)) {
        return desk.mandate_balances(after).await;
    }
    let mut balances = desk.balances(None).await?;
    let places = Vec::from_iter(balances.iter().map(|one| place(&one.id, &one.scope)));
    balances.drain(..after.map_or(Ok(0), |after| count_up_to(&places, &after))?);
    let mut page = first_page(balances, BALANCES_A_PAGE, |one| place(&one.id, &one.scope));
    if page.next.is_none() {
        let of_mandates = desk.mandate_balances(None).await?;
        page.items.extend(of_mandates.items);
        page.next = of_mandates.next;
    }
    Ok(page)
}

fn first_page<T, C>(mut items: Vec<T>, size: usize, cursor: impl Fn(&T) -> C) -> Page<T, C> {
    let next = items.get(size).and(items.get(size - 1)).map(cursor);
    items.truncate(size);
    Page::new(items, next)
}

/// In hex, which needs no escape in a URL and keeps the order of a budget's scopes.
fn place(budget: &str, scope: &str) -> String {
    format!("{IN_POLICY}{}.{}", hex::encode(budget), hex::encode(scope))
}

/// How many of `places` the pages up to `after` had. That allowance itself may have gone since.
fn count_up_to(places: &[String], after: &str) -> Result<usize, DeskError> {
    let budget = after.split_inclusive('.').next().unwrap_or_default();
    let first = places.iter().position(|place| place.starts_with(budget)).ok_or_else(|| {
        DeskError::Conflict("the budgets have changed since that page; list them again".into())
    })?;
    let was_given = |place: &&String| place.starts_with(budget) && place.as_str() <= after;
    Ok(first + places[first..].iter().take_while(was_given).count())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_give_each_allowance_once_whatever_their_size() {
        let all = [("z", "run:a"), ("z", "run:ab"), ("z", "run:b"), ("zz", "host"), ("a", "host")];
        let all = all.map(|(budget, scope)| place(budget, scope));
        for size in 1..=all.len() + 1 {
            let mut page = first_page(all.to_vec(), size, String::clone);
            let mut seen = page.items.clone();
            while let Some(after) = &page.next {
                assert_eq!(page.items.len(), size);
                let rest = all[count_up_to(&all, after).unwrap()..].to_vec();
                page = first_page(rest, size, String::clone);
                seen.extend(page.items.clone());
            }
            assert_eq!(seen, all);
        }
    }

    #[test]
    fn a_cursor_outlives_its_allowance_but_not_its_budget() {
        let all = [place("z", "run:a"), place("z", "run:c"), place("a", "host")];
        assert_eq!(count_up_to(&all, &place("z", "run:b")).unwrap(), 1);
        assert!(matches!(count_up_to(&all, &place("y", "host")), Err(DeskError::Conflict(_))));
    }
}
