//! A run with its turns and calls.

use lictor_core::store::CallFilter;
use lictor_tools::CallSummary;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use super::shelf::decode;
use super::{Run, RunError, Runs};
use crate::cell::fence::{self, Found};
use crate::drive::position;
use crate::evaluator::Judgement;
use crate::scores::{Score, Scores};
use crate::{Move, model};

const MOST_CALLS: u32 = 1000;

/// All that is kept of a run.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct RunDetail {
    /// The run itself.
    #[serde(flatten)]
    pub run: Run,
    /// Its turns, in order, less any that retention has erased.
    pub transcript: Vec<Turn>,
    /// Its latest thousand calls, in order, as `GET /v1/calls` lists them.
    #[schemars(with = "Vec<Map<String, Value>>")]
    pub calls: Vec<CallSummary>,
    /// Whether it made more calls than that.
    pub calls_truncated: bool,
    /// Each scorer's latest observation.
    #[schemars(with = "Vec<Map<String, Value>>")]
    pub scores: Vec<Score>,
}

/// One turn. Whatever it has not reached is left empty.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Turn {
    /// Its number, from 1.
    pub number: u32,
    /// What people told the model before it.
    pub steering: Vec<String>,
    /// How the model's reply ended: `completed`, `refused` or `incomplete`.
    pub model_outcome: Option<String>,
    /// What the model said, or a foreign agent's program printed.
    pub reply: Option<String>,
    /// The cell in that.
    pub cell: Option<String>,
    /// What the model was shown of it.
    pub output: Option<String>,
    /// What was made of its claim to be done: `verdict`, `snapshot` and `reason`.
    #[schemars(with = "Option<Map<String, Value>>")]
    pub judgement: Option<Judgement>,
}

impl Runs {
    /// One run, with its cells and calls.
    pub async fn show(&self, id: &str) -> Result<RunDetail, RunError> {
        let run = self.get(id).await?;
        let (mut steps, mut transcript) = (self.steps(id).await?, Vec::new());
        for number in 1..=run.turns {
            let mut take = |step| steps.remove(&position(number, step)).unwrap_or_default();
            let Some(steering) = decode(take("heard"))? else { continue };
            let said = decode::<Option<model::Said>>(take("model"))?.map(|said| said.words);
            let (printed, output) =
                decode::<Option<Move>>(take("move"))?.map(|made| (made.said, made.output)).unzip();
            let reply = said.as_ref().and_then(|words| words.text()).map(str::to_owned);
            let cell = match reply.as_deref().map(fence::find) {
                Some(Found::Cell(cell)) => Some(cell),
                _ => None,
            };
            transcript.push(Turn {
                number,
                steering,
                model_outcome: said.map(|words| words.name().to_owned()),
                reply: if run.program.is_some() { printed } else { reply },
                cell,
                output,
                judgement: decode(take("verdict"))?,
            });
        }
        let filter =
            CallFilter { run: Some(run.id.clone()), limit: MOST_CALLS, ..CallFilter::default() };
        let mut page = self.services.tools().calls().list(filter).await?;
        page.items.reverse();
        let (scores, calls_truncated) = (Scores(&self.kernel).of(id).await?, page.next.is_some());
        Ok(RunDetail { run, transcript, calls: page.items, calls_truncated, scores })
    }
}
