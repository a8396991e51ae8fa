//! Each budget: where its allowances stand, and what it has been charged over time.

use lictor_core::store::SpendingFilter;
use lictor_core::{Balance, Decimal};
use maud::{Markup, html};

use super::chart::{self, Span, percent};
use crate::console::gate::Visit;
use crate::console::{Reply, layout, show};

/// A budget for each run or mandate can have any number of allowances. The fullest are shown.
const MOST_BARS: usize = 20;
const MOST_BUDGETS: usize = 100;
/// The most entries that the store gives.
const MOST_SPENDING: usize = 50_000;

pub(in crate::console) async fn show(visit: Visit) -> Reply {
    let (now, is_month) = (visit.store().now(), visit.field("over") == Some("month"));
    let span = if is_month { Span::month(now) } else { Span::day(now) };
    let desk = visit.host.kernel.desk();
    let (mut balances, of_mandates) =
        (desk.balances(None).await?, desk.mandate_balances(None).await?);
    balances.extend(of_mandates.items);
    balances.sort_by(|one, other| {
        (&one.id, one.unit.as_str())
            .cmp(&(&other.id, other.unit.as_str()))
            .then(taken(other).cmp(&taken(one)))
    });
    let filter = SpendingFilter { since: span.start(), budget: None };
    let spending = visit.wait(visit.store().spending(filter)).await?;
    let budgets = Vec::from_iter(
        balances.chunk_by(|one, other| (&one.id, &one.unit) == (&other.id, &other.unit)),
    );
    let body = html! {
        @if budgets.is_empty() {
            (layout::empty("There are no budgets", html! { "Add " code { "[[budgets]]" } " to the configuration to cap calls, tokens or money." }))
        } @else {
            p.switch {
                a href=(visit.site.to("/budgets")) aria-current=[(!is_month).then_some("true")] { "24 hours" }
                a href=(visit.site.to("/budgets?over=month")) aria-current=[is_month.then_some("true")] { "30 days" }
            }
        }
        @if spending.len() >= MOST_SPENDING { p.notice.warn { "There is too much to chart it all, so the earliest spending is left out." } }
        div.cards {
            @for budget in budgets.iter().take(MOST_BUDGETS) {
                @let Balance { id, unit, .. } = &budget[0];
                article.card {
                    h2 { b { (show::text(id)) } }
                    @for balance in budget.iter().take(MOST_BARS) { (bar(balance)) }
                    @if budget.len() > MOST_BARS { p.faint { "And " (budget.len() - MOST_BARS) " more that are less full." } }
                    (chart::of(&span, unit, spending.iter().filter(|spent| spent.budget == *id && spent.unit == *unit)))
                }
            }
        }
        @if of_mandates.next.is_some() { p.faint { "Older mandates have budgets too, which " code { "lictor budgets" } " lists." } }
        @if budgets.len() > MOST_BUDGETS { p.faint { "And " (budgets.len() - MOST_BUDGETS) " more, which " code { "lictor budgets" } " lists." } }
    };
    layout::framed(&visit, "Budgets", body).await
}

/// The share that is spent or held.
fn taken(balance: &Balance) -> Decimal {
    match balance.limit.is_zero() {
        true => Decimal::ONE_HUNDRED,
        false => percent(balance.spent.saturating_add(balance.held), balance.limit),
    }
}

fn bar(balance: &Balance) -> Markup {
    let Balance { scope, unit, limit, spent, held, resets_at, .. } = balance;
    let left = limit.saturating_sub(*spent).saturating_sub(*held).max(Decimal::ZERO);
    let tone = match taken(balance) {
        _ if left.is_zero() => "bad",
        share if share >= Decimal::from(80) => "warn",
        _ => "",
    };
    html! {
        div class={ "allowance " (tone) } {
            p.row { span { (show::text(scope)) } span { b { (spent) } " of " (limit) " " (unit) " spent" } }
            svg.bar aria-hidden="true" {
                rect.held width={ (taken(balance)) "%" } height="100%" {}
                rect.spent width={ (percent(*spent, *limit)) "%" } height="100%" {}
            }
            p.meta {
                span { (left) " left" }
                @if !held.is_zero() { span { (held) " held for open calls" } }
                span { @match resets_at { Some(time) => { "resets " (show::time(*time)) }, None => "never resets" } }
            }
        }
    }
}
