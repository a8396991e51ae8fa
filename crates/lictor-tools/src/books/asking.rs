//! Questions that a service puts to one person. They outlive the call that asked, and a restart.

use std::sync::Arc;

use lictor_core::store::{Detail, StoreError};
use lictor_core::{CallId, Failure};
use lictor_layers::parts::{Entry, ToolCall};
use lictor_layers::{DeskError, Parent};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Books;
use crate::questions::tools::{ASK, addressed};
use crate::{Question, Respondent};

/// How a question stands.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Asked {
    /// It waits.
    #[non_exhaustive]
    Waiting {
        /// A page that the agent may be given. An answer there is verified only if the person
        /// signs in.
        answer_url: Option<String>,
    },
    /// It was answered or declined.
    Answered(PersonsAnswer),
    /// It expired or was withdrawn, or its answer is no longer kept.
    Lapsed,
}

/// An answer, and how far it can be trusted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PersonsAnswer {
    /// What was said. Nothing, if the question was declined.
    pub answer: Option<String>,
    /// How it came, such as `relayed` or `signed_in`.
    pub channel: String,
    /// Who gave it, only if the host has proof. That is what makes it verified.
    pub person: Option<String>,
}

impl Books {
    /// Puts a question to `person`, as an `ask_person` call of this call's agent, and gives that
    /// call's id. No other person can answer it. The agent can still relay an answer, unverified.
    pub async fn ask(
        &self,
        call: &Parent,
        person: &str,
        question: &str,
        choices: &[&str],
    ) -> Result<CallId, Failure> {
        let unasked = |why: &str| Failure::new("not_asked", why).retryable();
        let arguments = Arc::new(json!({"question": question, "choices": choices}));
        let requests = addressed(&arguments, person).map_err(|why| unasked(&why.message))?;
        let tool = ToolCall { name: Some(ASK.into()), arguments, progress: Arc::default() };
        // With a key of its own it joins no question that the agent asked in the same words.
        let key = u128::from_le_bytes(lictor_core::random()).to_string();
        let entry = Entry::new(&self.0.kernel, call.caller().clone(), tool, Some(&key));
        match entry.pose(requests).await {
            Ok(asked) => Ok(asked.id),
            Err(error) => Err(unasked(error.refusal().map_or("", |why| &why.message))),
        }
    }

    /// How one of this agent's questions stands.
    pub async fn asked(&self, agent: &str, question: CallId) -> Result<Asked, StoreError> {
        let insides = self.insides();
        let call = insides.wait(insides.store().call(question, Detail::Outcome)).await?;
        let Some(call) = call.filter(|call| call.agent == agent) else { return Ok(Asked::Lapsed) };
        if let Some(question) = Question::of(&call) {
            return Ok(Asked::Waiting { answer_url: self.0.questions().link(&question, None) });
        }
        let answer = insides.result_of(call).ok().and_then(|one| serde_json::from_value(one).ok());
        Ok(answer.map_or(Asked::Lapsed, Asked::Answered))
    }

    /// Records what this call's agent says that the person answered. It is unverified.
    pub async fn relay(
        &self,
        call: &Parent,
        question: CallId,
        answer: &str,
    ) -> Result<(), DeskError> {
        let questions = self.0.questions();
        let question = questions.get(question, None).await?;
        let form = question.form().filter(|_| question.agent == call.caller().agent());
        let responses = form.ok_or(DeskError::NotFound)?.filled([("answer".into(), answer.into())]);
        let responses = responses.map_err(DeskError::Invalid)?;
        questions.answer(&question, &responses, Respondent::Relayed).await
    }
}
