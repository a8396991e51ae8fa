//! The loop: hear any steering, let the agent take a turn, and have its claim judged.

use std::sync::Arc;

use lictor_core::journal::{Kind, Payload};
use lictor_core::sabotage;
use lictor_core::store::{Edit, Event};
use serde_json::{Value, json};

use super::{Drive, Halt, position};
use crate::evaluator::{Judgement, Submission, Verdict};
use crate::native::Native;
use crate::runs::RunState;
use crate::runs::shelf::Stored;
use crate::{Agent, Message, Move};

impl Drive {
    /// Replays the turns that are recorded, and takes the rest.
    pub(super) async fn take_turns(&self) -> Result<(), Halt> {
        let services = &self.runs.services;
        services.evaluator(&self.run.evaluator).map_err(Halt::unconfigured)?;
        let agent: Arc<dyn Agent> = match &self.run.program {
            Some(name) => services.program(name).map_err(Halt::unconfigured)?,
            None => Arc::new(Native),
        };
        // The oldest step is the first to pass its retention.
        if self.run.turns > 0 && self.recorded::<Value>(&position(1, "heard"))?.is_none() {
            return Err(Halt::erased("its beginning"));
        }
        let (mut conversation, mut told) = (Vec::new(), self.run.task.clone());
        let (most, mut rejections) = (services.limits().turns.max(self.run.turns), 0);
        for turn in 1..=most {
            self.log().turn = turn;
            for message in self.hear(turn).await? {
                told = format!("{told}\n\nThe person who oversees this task says:\n{message}");
            }
            conversation.push(Message::Host(told));
            let made = self.make_move(&*agent, &conversation).await?;
            told = made.output;
            conversation.push(Message::Agent(made.said));
            let Some(claim) = made.claim else { continue };

            let Judgement { verdict, reason, .. } = self.judge(claim).await?;
            if verdict == Verdict::Accepted {
                return Ok(());
            }
            rejections += 1;
            if self.typed.as_ref().is_some_and(|typed| rejections > typed.corrections) {
                let message = format!("No answer was accepted in {rejections} tries. {reason}");
                return Err(Halt::Fail("correction_limit", message));
            }
            told = format!("{told}\n\nThe work was rejected:\n{reason}\n\nFix it, then try again.");
        }
        let message = format!("No work was accepted in {most} turns, which runs.turns allows.");
        Err(Halt::Fail("turn_limit", message))
    }

    /// It is recorded even if it is nothing, so that later steering cannot change this turn.
    async fn hear(&self, turn: u32) -> Result<Vec<String>, Halt> {
        let position = self.position("heard");
        if let Some(heard) = self.recorded(&position)? {
            return Ok(heard);
        }
        self.may_go_on()?;
        let take = |stored: &mut Stored| {
            stored.run.turns = turn;
            (json!(std::mem::take(&mut stored.unheard)), None)
        };
        self.record_with(&position, take).await
    }

    async fn make_move(&self, agent: &dyn Agent, conversation: &[Message]) -> Result<Move, Halt> {
        let position = self.position("move");
        if let Some(made) = self.recorded(&position)? {
            return Ok(made);
        }
        let made = self.record(&position, &agent.take_turn(self, conversation).await?).await?;
        made.output.lines().take(10).for_each(|line| self.report(format!("> {line:.200}")));
        Ok(made)
    }

    /// An acceptance ends the run in the commit that records it.
    async fn judge(&self, claim: Value) -> Result<Judgement, Halt> {
        let position = self.position("verdict");
        let recorded = self.recorded::<Judgement>(&position)?;
        if let Some(judgement) = recorded.filter(|found| found.verdict != Verdict::Unjudged) {
            return Ok(judgement);
        }
        self.may_go_on()?;
        let mut judgement = match self.typed.as_ref().and_then(|typed| typed.fault(&claim)) {
            Some(reason) => Judgement { verdict: Verdict::Rejected, snapshot: None, reason },
            None => self.ask_evaluator(&position, &claim).await?,
        };
        self.runs.kernel.secrets().scrubber().string(&mut judgement.reason);
        let apply =
            |stored: &mut Stored| (json!(judgement), Some(take(stored, &judgement, &claim)));
        let judgement: Judgement = self.record_with(&position, apply).await?;
        match judgement.verdict {
            Verdict::Unjudged => return Err(Halt::Leave),
            Verdict::Rejected => self.report(format!("rejected: {:.400}", judgement.reason)),
            Verdict::Accepted => {}
        }
        Ok(judgement)
    }

    async fn ask_evaluator(&self, position: &str, claim: &Value) -> Result<Judgement, Halt> {
        if sabotage::bypassed("run-evaluator") {
            return Ok(Judgement { verdict: Verdict::Accepted, snapshot: None, reason: "".into() });
        }
        let name = &self.run.evaluator;
        let evaluator = self.runs.services.evaluator(name).map_err(Halt::unconfigured)?;
        // Whatever kept it from judging must not be replayed as the answer to its key.
        let attempt = self.runs.read(&self.run.id).await?.0.unjudged;
        let submission = Submission {
            caller: self.caller()?,
            key: self.key(&format!("{position}.{attempt}")),
            task: self.run.task.clone(),
            summary: claim.as_str().map_or_else(|| claim.to_string(), str::to_owned),
        };
        self.report(format!("asking the evaluator {name}"));
        Ok(evaluator.judge(&submission).await)
    }
}

/// Takes a judgement into the run, and gives its journal record.
fn take(stored: &mut Stored, judgement: &Judgement, claim: &Value) -> Edit {
    let code = match judgement.verdict {
        Verdict::Accepted => {
            stored.enter(RunState::Accepted);
            stored.run.answer = Some(claim.clone());
            "accepted"
        }
        Verdict::Rejected => "rejected",
        Verdict::Unjudged => {
            stored.enter(RunState::Unjudged);
            stored.run.message = Some(judgement.reason.clone());
            stored.unjudged += 1;
            "unjudged"
        }
    };
    stored.run.judgement = Some(judgement.clone());
    let found = json!({"evaluator": stored.run.evaluator, "snapshot": judgement.snapshot});
    let (code, payload) = (Some(code.to_owned()), Some(Payload::seal(&found)));
    Edit::Record(Event { code, payload, ..stored.event(Kind::RunJudged) })
}
