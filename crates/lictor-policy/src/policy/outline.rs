//! What a policy allows outright, seen one segment at a time, so that whole trees can be judged.

mod chart;

use std::sync::Arc;

use lictor_core::Action;

use self::chart::{Chart, Role, Slot};
use crate::pattern::Step;
use crate::{Caller, Policy};

/// One caller's standing for one action, at one path or after some words of a command.
///
/// Only what is allowed whatever the request counts as allowed. So what would ask is not, a
/// conditional allow adds nothing, and a conditional deny or a decider takes away all that it could.
#[derive(Clone)]
pub struct Outline<'p> {
    chart: Arc<Chart<'p>>,
    /// The slots that the segments so far lead to, in order.
    reached: Vec<usize>,
}

/// A pattern that takes permission away somewhere below.
#[derive(Clone, Copy, Debug)]
pub struct Restriction<'a> {
    /// The rule that it is in.
    pub rule: &'a str,
    /// It, as written.
    pub pattern: &'a str,
    /// The one name that it needs next, if no other would do.
    pub next: Option<&'a str>,
}

/// How some of a party's patterns meet a set of paths.
#[derive(Clone, Copy, Default)]
struct Overlap {
    some: bool,
    all: bool,
}

impl Policy {
    /// The caller's standing at the workspace's root, or before a command's first word.
    #[doc(hidden)]
    pub fn outline<'p>(&'p self, caller: &'p Caller, action: &Action) -> Outline<'p> {
        let chart = Arc::new(Chart::new(self, caller, action));
        Outline::reaching(&chart, chart.starts.iter().copied())
    }
}

impl<'p> Outline<'p> {
    /// One segment further on.
    #[must_use]
    pub fn at(&self, name: &str) -> Self {
        self.advance(|step| step.singles_out(name))
    }

    /// One segment further on, by a name that no pattern singles out.
    #[must_use]
    pub fn at_any_other(&self) -> Self {
        self.advance(|_| false)
    }

    /// Whether some pattern tells this name from the others here.
    pub fn singles_out(&self, name: &str) -> bool {
        self.slots().any(|slot| slot.step.as_ref().is_some_and(|step| step.singles_out(name)))
    }

    /// Whether this very path is allowed.
    pub fn allows(&self) -> bool {
        let at_end =
            |slot: &Slot<'_>| Overlap { some: slot.step.is_none(), all: slot.step.is_none() };
        self.verdict(at_end) == Some(true)
    }

    /// Whether all below is allowed, or none of it. Nothing, if that depends on the names.
    pub fn allows_below(&self) -> Option<bool> {
        self.verdict(below)
    }

    /// Whether this path and all below it are allowed, but for what [`Self::restrictions`] name.
    pub fn allows_tree(&self) -> bool {
        let mut here = self.clone();
        // Slots only ever move on, or stay at a `**`, so this comes to rest.
        while here.allows() {
            let next = here.at_any_other();
            if next.reached == here.reached {
                return true;
            }
            here = next;
        }
        false
    }

    /// Whether every rule that bears on what follows says the same of all of it.
    pub fn ignores_rest(&self) -> bool {
        let mut parties = self.chart.parties.iter().zip(self.overlaps(below));
        parties.all(|(party, [taken, excepted])| {
            let is_absent = !taken.some || excepted.all;
            is_absent || taken.all && !excepted.some && !party.is_conditional
        })
    }

    /// The patterns that take permission away below.
    pub fn restrictions(&self) -> impl Iterator<Item = Restriction<'_>> {
        let overlaps = self.overlaps(below);
        let bites = move |slot: &&Slot<'_>| {
            let [taken, excepted] = overlaps[slot.party];
            slot.step.is_some() && taken.some && (slot.is_exception || !excepted.all)
        };
        self.slots().filter(|slot| self.chart.narrows(slot)).filter(bites).map(|slot| Restriction {
            rule: self.chart.parties[slot.party].name,
            pattern: slot.pattern,
            next: literal(slot),
        })
    }

    /// The next names of the permitting patterns that have had no wildcard so far.
    pub fn allowed_names(&self) -> impl Iterator<Item = &str> {
        self.slots()
            .filter(|slot| slot.is_anchored && !self.chart.narrows(slot))
            .filter_map(literal)
    }

    fn slots(&self) -> impl Iterator<Item = &Slot<'p>> {
        self.reached.iter().map(|&at| &self.chart.slots[at])
    }

    fn advance(&self, fits: impl Fn(&Step<'_>) -> bool) -> Self {
        let onward = self.reached.iter().filter_map(|&at| match &self.chart.slots[at].step {
            Some(Step::Many) => Some(at),
            Some(Step::Any) => Some(at + 1),
            Some(step) => fits(step).then_some(at + 1),
            None => None,
        });
        Self::reaching(&self.chart, onward)
    }

    fn reaching(chart: &Arc<Chart<'p>>, slots: impl Iterator<Item = usize>) -> Self {
        let mut reached = Vec::new();
        for mut at in slots {
            reached.push(at);
            // A `**` may stand for nothing.
            while matches!(chart.slots[at].step, Some(Step::Many)) {
                at += 1;
                reached.push(at);
            }
        }
        reached.sort_unstable();
        reached.dedup();
        Self { chart: Arc::clone(chart), reached }
    }

    /// For each party, how its patterns and its exceptions meet a set of paths.
    fn overlaps(&self, of: impl Fn(&Slot<'_>) -> Overlap) -> Vec<[Overlap; 2]> {
        let mut overlaps = vec![[Overlap::default(); 2]; self.chart.parties.len()];
        for slot in self.slots() {
            let (sum, one) = (&mut overlaps[slot.party][usize::from(slot.is_exception)], of(slot));
            *sum = Overlap { some: sum.some || one.some, all: sum.all || one.all };
        }
        overlaps
    }

    /// Whether all of a set of paths is allowed, or none of it.
    fn verdict(&self, of: impl Fn(&Slot<'_>) -> Overlap) -> Option<bool> {
        let (mut allowed, mut is_narrowed) = (Overlap::default(), false);
        for (party, [taken, excepted]) in self.chart.parties.iter().zip(self.overlaps(of)) {
            let (some, all) = (taken.some && !excepted.all, taken.all && !excepted.some);
            match party.role {
                Role::Allows if party.is_conditional => {}
                Role::Allows => {
                    allowed = Overlap { some: allowed.some || some, all: allowed.all || all };
                }
                Role::Restricts if all => return Some(false),
                Role::Restricts => is_narrowed |= some,
                Role::Limits if !some => return Some(false),
                Role::Limits => is_narrowed |= !all,
            }
        }
        if allowed.some { (allowed.all && !is_narrowed).then_some(true) } else { Some(false) }
    }
}

fn below(slot: &Slot<'_>) -> Overlap {
    Overlap { some: slot.step.is_some(), all: slot.covers_rest }
}

fn literal<'a>(slot: &'a Slot<'_>) -> Option<&'a str> {
    match &slot.step {
        Some(Step::Literal(name)) => Some(name),
        _ => None,
    }
}
