//! Which of the selected scenarios cannot run here, and why.

use std::sync::LazyLock;

use regex::RegexSet;

use super::dispatch::Venue;
use super::{Machine, needs};
use crate::probe::{self, Probe};
use crate::reports::{Entry, Verdict};
use crate::specification::Case;

/// The first sign that a scenario's steps show gives the reason. These only explain: what may meet
/// a deployment is decided by the tag, and by the probe's having no other steps.
const SIGNS: [(&str, &str); 5] = [
    ("team's own host", "it is about a host that is built on the library"),
    (
        r"\b(killed|restarts|reloaded|SIG[A-Z]+|host stops|disk is full|store is)\b",
        "it stops, reloads or disables the host or its store",
    ),
    ("`", "it runs commands on the host's machine"),
    (
        r"\b(shop|bank|collector|depot|kiosk|market|provider|issuer|chat|pager|seats?|model)\b",
        "it needs stand-in services that the host is configured to reach",
    ),
    (r"^the (rules:|budgets:|setting )", "it needs a policy or settings of its own"),
];
const OTHERWISE: &str = "it needs a host of its own, whose people, files and journal it knows";

pub(super) async fn turn_away(entries: &mut [Entry], venue: &Venue, machine: Machine) {
    let mut pending = Vec::from_iter(entries.iter_mut().filter(|entry| entry.is_pending()));
    match venue {
        Venue::Policy(_) => {}
        Venue::Deployment(probe, _) => {
            for entry in pending {
                if let Some(why) = unfit_for(probe, &entry.case) {
                    entry.verdict = Verdict::LeftOut(why);
                }
            }
        }
        Venue::Binary(binary) => {
            let needed = pending.iter().flat_map(|entry| needs::of(&entry.case.scenario)).collect();
            let unmet = needs::unmet(needed, machine.is_linux, binary).await;
            let verdict = if machine.is_ci { Verdict::Failed } else { Verdict::Skipped };
            for Entry { case, verdict: own, .. } in pending.iter_mut().map(|entry| &mut **entry) {
                let lacking = needs::of(&case.scenario).find(|need| unmet.contains(*need));
                if let Some(why) = crate::stage::database::leaves_out(&case.scenario) {
                    *own = Verdict::LeftOut(why);
                } else if let Some(need) = lacking {
                    *own = verdict(format!("it cannot run on this machine: it needs {need}"));
                }
            }
        }
    }
}

fn unfit_for(probe: &Probe, case: &Case) -> Option<&'static str> {
    static SET: LazyLock<RegexSet> =
        LazyLock::new(|| RegexSet::new(SIGNS.map(|(sign, _)| sign)).unwrap());
    if case.has_tag(probe::TAG) {
        return probe.lacks(case);
    }
    let shown = case.scenario.steps.iter().flat_map(|step| SET.matches(&step.value));
    Some(shown.min().map_or(OTHERWISE, |first| SIGNS[first].1))
}
