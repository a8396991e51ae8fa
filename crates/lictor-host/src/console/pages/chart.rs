//! Spending over time, as columns and as a table.

use lictor_core::store::Spending;
use lictor_core::{Decimal, Timestamp, Unit};
use maud::{Markup, html};

/// Equal steps of time, of which the last is still running.
pub(super) struct Span {
    first: i64,
    seconds: i64,
    steps: i64,
    step: &'static str,
    format: &'static str,
}

impl Span {
    pub(super) fn day(now: Timestamp) -> Self {
        Self::until(now, 3600, 24, "hour", "%H:%M")
    }

    pub(super) fn month(now: Timestamp) -> Self {
        Self::until(now, 86_400, 30, "day", "%-d %b")
    }

    fn until(
        now: Timestamp,
        seconds: i64,
        steps: i64,
        step: &'static str,
        format: &'static str,
    ) -> Self {
        Self { first: now.as_second() / seconds - (steps - 1), seconds, steps, step, format }
    }

    pub(super) fn start(&self) -> Timestamp {
        self.time(0)
    }

    fn time(&self, place: usize) -> Timestamp {
        Timestamp::from_second((self.first + place as i64) * self.seconds).unwrap_or_default()
    }

    fn label(&self, place: usize) -> String {
        self.time(place).strftime(self.format).to_string()
    }
}

pub(super) fn of<'a>(
    span: &Span,
    unit: &Unit,
    spending: impl Iterator<Item = &'a Spending>,
) -> Markup {
    let mut sums = vec![Decimal::ZERO; span.steps as usize];
    for spent in spending {
        let place = usize::try_from(spent.hour.as_second() / span.seconds - span.first).ok();
        if let Some(sum) = place.and_then(|place| sums.get_mut(place)) {
            *sum = sum.saturating_add(spent.amount);
        }
    }
    let total = sums.iter().fold(Decimal::ZERO, |total, sum| total.saturating_add(*sum));
    let peak = sums.iter().copied().max().unwrap_or_default();
    let summary = format!(
        "{total} {unit} in {} {step}s, and at most {peak} in one {step}",
        span.steps,
        step = span.step
    );
    html! {
        @if sums.iter().all(Decimal::is_zero) {
            p.faint { "Nothing was spent in the last " (span.steps) " " (span.step) "s." }
        } @else {
            figure.chart {
                figcaption { (summary) }
                svg role="img" aria-label=(summary) viewBox={ "0 0 " (span.steps * 10) " 100" } preserveAspectRatio="none" {
                    @for (place, sum) in sums.iter().enumerate() {
                        @let height = percent(*sum, peak).max(Decimal::ONE);
                        rect.none[sum.is_zero()] x=(place * 10 + 1) y=(Decimal::ONE_HUNDRED - height) width="8" height=(height) {
                            title { (span.label(place)) ": " (sum) " " (unit) }
                        }
                    }
                }
                p.axis { span { (span.label(0)) } span { (span.label(sums.len() / 2)) } span { (span.label(sums.len() - 1)) " UTC" } }
            }
            details {
                summary { "As a table" }
                table {
                    thead { tr { th { "From (UTC)" } th { "Spent (" (unit) ")" } } }
                    tbody { @for (place, sum) in sums.iter().enumerate().filter(|(_, sum)| !sum.is_zero()) { tr { td { (span.label(place)) } td { (sum) } } } }
                }
            }
        }
    }
}

/// From 0 to 100.
pub(super) fn percent(part: Decimal, whole: Decimal) -> Decimal {
    let share = part.min(whole).checked_div(whole).unwrap_or_default();
    (share.clamp(Decimal::ZERO, Decimal::ONE) * Decimal::ONE_HUNDRED).round_dp(1)
}
