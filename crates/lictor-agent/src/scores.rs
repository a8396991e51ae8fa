//! Further grades of a run that has finished. They change nothing about the run.

mod built_in;

use std::time::Duration;

use async_trait::async_trait;
use lictor_core::journal::{Kind, Payload};
use lictor_core::store::{Edit, Event, Expected, Item, ItemFilter, Shelf, StoreError};
use lictor_core::{Timestamp, later};
use lictor_layers::Kernel;
use lictor_layers::parts::Insides;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::evaluator::reason::shortened;

/// The latest observation of each scorer, under `RUN/SCORER`.
const SCORES: Shelf = Shelf("scores");
const LONGEST_REASON: usize = 2 << 10;

/// Grades a run from its record.
#[async_trait]
pub trait Scorer: Send + Sync + 'static {
    /// Whatever goes wrong is [`Observation::Inconclusive`], never a low score.
    async fn observe(&self, run: &Finished) -> Observation;
}

/// A run that is over.
#[derive(Clone, Debug)]
pub struct Finished {
    /// Its id.
    pub id: String,
    /// Whose it was.
    pub agent: String,
    /// All that is kept of it, as `lictor agent show --json` prints it.
    pub record: Value,
}

/// What a scorer made of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Observation {
    /// A grade.
    Score {
        /// From 0, the worst, to 1.
        score: f64,
        /// Why. It may be empty.
        reason: String,
    },
    /// No grade.
    Inconclusive {
        /// Why not.
        reason: String,
    },
}

/// One scorer's observation of one run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// The run's id.
    pub run: String,
    /// The scorer's name.
    pub scorer: String,
    /// What it found.
    #[serde(flatten)]
    pub observation: Observation,
    /// When.
    pub time: Timestamp,
}

/// An observation, and whether it was kept.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Receipt {
    /// The observation, kept or not.
    #[serde(flatten)]
    pub score: Score,
    /// True only once it has been read back from the store.
    pub saved: bool,
    /// Why it was not.
    pub warning: Option<String>,
}

/// The scores in one store.
#[derive(Clone, Copy, Debug)]
pub struct Scores<'a>(pub &'a Kernel);

impl Scores<'_> {
    /// Has `scorer` grade the run, and keeps that for `retain` in place of its earlier observation.
    pub async fn grade(
        self,
        name: &str,
        scorer: &dyn Scorer,
        run: &Finished,
        retain: Duration,
    ) -> Receipt {
        let observation = self.checked(scorer.observe(run).await);
        let time = Insides(self.0).store().now();
        let score = Score { run: run.id.clone(), scorer: name.into(), observation, time };
        let warning = self.save(&score, &run.agent, later(time, retain)).await.err();
        let warning = warning.map(|why| format!("it is not known to be saved: {why}"));
        Receipt { score, saved: warning.is_none(), warning }
    }

    /// A run's scores, in order of scorer.
    pub async fn of(self, run: &str) -> Result<Vec<Score>, StoreError> {
        let (insides, mut scores) = (Insides(self.0), Vec::new());
        let mut filter = ItemFilter { prefix: format!("{run}/"), ..ItemFilter::on(SCORES) };
        loop {
            let page = insides.wait(insides.store().items(filter.clone())).await?;
            for item in page.items {
                scores.push(serde_json::from_value(item.value).map_err(StoreError::new)?);
            }
            filter.after = page.next;
            if filter.after.is_none() {
                return Ok(scores);
            }
        }
    }

    /// A team's own scorer is held to the same range, scrubbing and bound.
    fn checked(self, mut observation: Observation) -> Observation {
        if let Observation::Score { score, .. } = observation
            && !(0.0..=1.0).contains(&score)
        {
            return Observation::Inconclusive { reason: format!("{score} is not from 0 to 1") };
        }
        let (Observation::Score { reason, .. } | Observation::Inconclusive { reason }) =
            &mut observation;
        *reason = shortened(&self.0.secrets().scrubber().text(reason), LONGEST_REASON);
        observation
    }

    async fn save(self, score: &Score, agent: &str, until: Timestamp) -> Result<(), StoreError> {
        let (insides, key) = (Insides(self.0), format!("{}/{}", score.run, score.scorer));
        // This payload outlives the run's own, so it has none of the reason's free text.
        let (code, number) = match score.observation {
            Observation::Score { score, .. } => ("score", Some(score)),
            Observation::Inconclusive { .. } => ("inconclusive", None),
        };
        let event = Event {
            kind: Kind::Scored,
            agent: Some(agent.into()),
            run: Some(score.run.clone()),
            code: Some(code.into()),
            payload: Some(Payload::seal(&json!({"scorer": score.scorer, "score": number}))),
            ..Event::default()
        };
        let item = Item::new(&key, json!(score)).expires_at(until);
        let edits = vec![Edit::Put(SCORES, item, Expected::Anything), Edit::Record(event)];
        insides.wait(insides.store().edit(edits)).await?;
        let found = insides.wait(insides.store().item(SCORES, key)).await?;
        match found.is_some_and(|item| item.value == json!(score)) {
            true => Ok(()),
            false => Err(StoreError::new("the store did not give it back")),
        }
    }
}
