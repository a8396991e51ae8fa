//! The forms that decide a call.

use maud::{Markup, html};

use super::{Case, Place, pattern};
use crate::console::{Fault, passkeys, show};

const DURATIONS: [(&str, &str); 5] = [
    ("15m", "15 minutes"),
    ("1h", "1 hour"),
    ("8h", "8 hours"),
    ("24h", "1 day"),
    ("7d", "1 week"),
];

/// Each decision has a form of its own, so that Enter in a field can only mean that decision.
pub(super) async fn controls(place: Place<'_>, case: &Case) -> Result<Markup, Fault> {
    let ((arrival, person), call) = (place.viewer(), &case.call);
    let target = arrival.site.to(&place.path(call, "/decide"));
    let common = |decision: &str| {
        html! {
            @if let Some(visit) = place.visit() { (visit.csrf()) }
            input type="hidden" name="digest" value=(call.digest);
            input type="hidden" name="decision" value=(decision);
        }
    };
    let signs = case.needs_passkey();
    let obstacle = match signs {
        true => passkeys::obstacle(arrival, person, &place.path(call, "")).await?,
        false => None,
    };
    let may_remember = place.visit().is_some() && case.mine.iter().all(|ask| ask.rememberable);
    // What was typed is kept when a form comes back with a fault.
    let (typed, lasts) = (arrival.posted("pattern"), arrival.posted("for").unwrap_or("1h"));
    Ok(html! {
        @if let Some(obstacle) = &obstacle { (obstacle) }
        div.controls {
            @if obstacle.is_none() {
                form.approve method="post" action=(target) data-passkey[signs] {
                    (common("approve"))
                    button.primary { @if signs { "Approve with passkey" } @else { "Approve once" } }
                }
            }
            form.inline method="post" action=(target) {
                (common("deny"))
                input name="reason" maxlength="1000" autocomplete="off" value=[arrival.posted("reason")]
                    aria-label="Reason for denying, which the agent is told" placeholder="Tell the agent why not";
                button.danger { "Deny" }
            }
        }
        @if may_remember && obstacle.is_none() {
            details.remember open[typed.is_some()] {
                summary { "Approve calls like this for a while" }
                form.terms method="post" action=(target) data-passkey[signs] {
                    (common("remember"))
                    label {
                        "Resources that match"
                        input.mono name="pattern" required autocomplete="off" autocapitalize="off" spellcheck="false"
                            value=(typed.map_or_else(|| pattern::suggested(case), Into::into));
                    }
                    label {
                        "For"
                        select name="for" { @for (value, words) in DURATIONS { option value=(value) selected[value == lasts] { (words) } } }
                    }
                    button { "Approve and remember" }
                }
                p.faint { "Only for " (show::text(&call.agent)) ", under the same rule. You can revoke it under Grants." }
            }
        }
    })
}
