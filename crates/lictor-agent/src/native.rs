//! The host's own agent: the model writes a cell, and the host runs it.

use async_trait::async_trait;
use lictor_model::Conversation;

use crate::cell::fence::{self, Found};
use crate::drive::position;
use crate::model::{Said, Words};
use crate::{Agent, Drive, Halt, Message, Move, cell, prompt};

/// How many replies in a row may be cut off before a run fails.
const MOST_INCOMPLETE: usize = 3;
/// Stands for a reply that was cut off, of which nothing is used. Small models imitate their
/// earlier replies, so it has the form that is wanted.
const CUT_OFF: &str = "```js\n// This reply was cut off.\n```";

pub(crate) struct Native;

#[async_trait]
impl Agent for Native {
    async fn take_turn(&self, drive: &Drive, conversation: &[Message]) -> Result<Move, Halt> {
        let system = instructions(drive).await?;
        let add = |so_far: Conversation, message: &Message| match message {
            Message::Host(text) => so_far.user(text),
            Message::Agent(text) => so_far.assistant(text),
        };
        let written = || conversation.iter().fold(Conversation::new().system(system), add);
        let said: Said = drive.ask_model(written).await?;
        let idle = |said: &str, output: &str| {
            Ok(Move { said: said.to_owned(), output: output.to_owned(), claim: None })
        };
        match &said.words {
            Words::Refused(reason) => {
                Err(Halt::Fail("model_refused", format!("The model declined: {reason:.1000}")))
            }
            Words::Incomplete(reason) if cut_off_in_a_row(conversation) + 1 >= MOST_INCOMPLETE => {
                let message = format!(
                    "{MOST_INCOMPLETE} replies in a row were cut off ({reason}). Raise the seat's \
                     max_output_tokens."
                );
                Err(Halt::Fail("model_incomplete", message))
            }
            Words::Incomplete(_) => idle(CUT_OFF, prompt::INCOMPLETE),
            Words::Completed(text) => match fence::find(text) {
                Found::Nothing if text.trim().is_empty() => idle("(nothing)", prompt::NO_CELL),
                Found::Nothing => idle(text, prompt::NO_CELL),
                Found::Unclosed => idle(text, prompt::UNCLOSED),
                Found::Cell(source) => {
                    let cell::Ran { output, claim } = cell::run(drive, source, &said).await?;
                    Ok(Move { said: text.clone(), output, claim })
                }
            },
        }
    }
}

/// The system prompt, with the tools as they were when the run began.
async fn instructions(drive: &Drive) -> Result<String, Halt> {
    let position = position(0, "prompt");
    if let Some(recorded) = drive.recorded(&position)? {
        return Ok(recorded);
    }
    let tools = drive.runs.services.tools().list(&drive.caller()?);
    drive.record(&position, &prompt::system(&tools, drive.typed.as_ref())).await
}

fn cut_off_in_a_row(conversation: &[Message]) -> usize {
    let told = conversation.iter().rev().filter_map(|message| match message {
        Message::Host(text) => Some(text),
        Message::Agent(_) => None,
    });
    told.take_while(|text| text.starts_with(prompt::INCOMPLETE)).count()
}
