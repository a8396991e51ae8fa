//! Results side by side, against one profile.

use std::fmt;
use std::path::{Path, PathBuf};

use lictor_core::Timestamp;
use lictor_host::text::visible;
use serde::Serialize;

use crate::control::Control;
use crate::error::Result;
use crate::judge::Verdict;
use crate::packet::Edition;
use crate::{Profile, Report};

const TO_SHOW: &str = "Get the run as far as this control, and run the packet again.";

/// How each candidate fits a profile, and which is to be chosen, if the evidence says.
#[derive(Debug, Serialize)]
pub struct Comparison {
    profile: Profile,
    /// Those with the least missing come first.
    candidates: Vec<Standing>,
    winner: Option<String>,
    reason: String,
}

#[derive(Debug, Serialize)]
struct Standing {
    name: String,
    version: Option<String>,
    date: Timestamp,
    packet: Edition,
    result: String,
    fit: Fit,
    missing: Vec<Gap>,
    /// Files of evidence that are gone, or are not as they were kept.
    lost_evidence: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum Fit {
    Fits,
    Unproven,
    Unfit,
}

#[derive(Debug, Serialize)]
struct Gap {
    control: Control,
    verdict: Verdict,
    work: &'static str,
}

impl Comparison {
    /// Reads the results that `lictor packet run` kept at these places.
    pub fn of(profile: Profile, results: &[PathBuf]) -> Result<Self> {
        let standing = |path: &PathBuf| Standing::of(&profile, path);
        let mut candidates = results.iter().map(standing).collect::<Result<Vec<_>>>()?;
        candidates.sort_by_key(|standing| (standing.missing.len(), standing.fit));
        let (winner, reason) = match choose(&candidates) {
            Ok(winner) => {
                (Some(winner.name.clone()), "it alone passes every required control".into())
            }
            Err(reason) => (None, reason),
        };
        Ok(Self { profile, candidates, winner, reason })
    }

    /// Whether one candidate is named.
    pub fn has_winner(&self) -> bool {
        self.winner.is_some()
    }
}

impl Standing {
    fn of(profile: &Profile, path: &Path) -> Result<Self> {
        let (Report { packet, date, candidate, controls, .. }, lost_evidence) = Report::read(path)?;
        let gap = |&control: &Control| {
            let finding = controls.get(&control).filter(|finding| !finding.evidence.is_empty());
            match finding.map_or(Verdict::NotShown, |finding| finding.verdict) {
                Verdict::Passed => None,
                verdict @ Verdict::Failed => Some(Gap { control, verdict, work: control.work() }),
                verdict @ Verdict::NotShown => Some(Gap { control, verdict, work: TO_SHOW }),
            }
        };
        let missing = Vec::from_iter(profile.required.iter().filter_map(gap));
        let fit = match missing.is_empty() && lost_evidence.is_empty() {
            true => Fit::Fits,
            false if missing.iter().any(|gap| gap.verdict == Verdict::Failed) => Fit::Unfit,
            false => Fit::Unproven,
        };
        let (name, version, result) =
            (candidate.name, candidate.version, path.display().to_string());
        Ok(Self { name, version, date, packet, result, fit, missing, lost_evidence })
    }

    fn is_incomplete(&self) -> bool {
        !self.lost_evidence.is_empty()
            || self.missing.iter().any(|it| it.verdict == Verdict::NotShown)
    }
}

/// The winner, or why there is none.
fn choose(candidates: &[Standing]) -> std::result::Result<&Standing, String> {
    let those =
        |test: fn(&Standing) -> bool| Vec::from_iter(candidates.iter().filter(|it| test(it)));
    let names = |some: &[&Standing]| Vec::from_iter(some.iter().map(|it| &*it.name)).join(", ");
    let (incomplete, fitting) = (those(Standing::is_incomplete), those(|it| it.fit == Fit::Fits));
    if candidates.windows(2).any(|pair| pair[0].packet != pair[1].packet) {
        return Err("the results are from different versions of the packet; run them again".into());
    }
    match fitting[..] {
        _ if !incomplete.is_empty() => {
            Err(format!("the evidence is incomplete for {}", names(&incomplete)))
        }
        _ if candidates.len() < 2 => Err("there is only one result".into()),
        [winner] => Ok(winner),
        [] => Err("no candidate fits".into()),
        _ => Err(format!("these fit equally: {}", names(&fitting))),
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = |text: String| writeln!(f, "{}", visible(&text));
        let required = self.profile.required.len();
        line(format!("Profile: {}", self.profile.name))?;
        for Standing { name, version, date, packet, result, fit, missing, lost_evidence } in
            &self.candidates
        {
            let fit = match fit {
                Fit::Fits => "fits",
                Fit::Unproven => "is unproven",
                Fit::Unfit => "does not fit",
            };
            let version = version.as_deref().unwrap_or("not stated");
            line(String::new())?;
            line(format!(
                "{name} {fit}: {} of {required} required controls",
                required - missing.len()
            ))?;
            line(format!("  {result}, version {version}, packet {}, {date:.0}", packet.version))?;
            for Gap { control, verdict, work } in missing {
                line(format!("  {:20} {:10} {work}", control.name(), verdict.words()))?;
            }
            if !lost_evidence.is_empty() {
                line(format!("  evidence that is gone or changed: {}", lost_evidence.join(", ")))?;
            }
        }
        match &self.winner {
            Some(name) => write!(f, "\nWinner: {}, since {}.", visible(name), self.reason),
            None => write!(f, "\nNo winner: {}.", visible(&self.reason)),
        }
    }
}
