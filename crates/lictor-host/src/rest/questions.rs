//! `/v1/questions`: what waits for an answer, and answers from a person who is signed in.

use axum::Json;
use axum::extract::{Request, State};
use axum::http::{StatusCode, Uri};
use lictor_core::{CallId, Timestamp};
use lictor_layers::DeskError;
use lictor_tools::{Form, Question, Questions, Respondent};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::auth::APerson;
use super::params::{self, Cursor, Id};
use super::route::PEOPLE;
use super::{Problem, Route, body};
use crate::Host;
use crate::openapi::Audience::{Approver, Operator};

#[derive(Serialize, JsonSchema)]
struct QuestionPage {
    questions: Vec<Waiting>,
    #[schemars(with = "Option<String>")]
    next: Option<CallId>,
}

/// A question that waits for a person.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Question")]
struct Waiting {
    #[schemars(with = "String")]
    call_id: CallId,
    agent: String,
    tool: Option<String>,
    /// Tells this question from the same call's others.
    round: i64,
    #[serde(flatten)]
    form: Form,
    /// This person's own link, at which an answer counts as theirs. Never show it to the agent.
    answer_url: Option<String>,
    #[schemars(with = "Option<String>")]
    expires_at: Option<Timestamp>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Answer {
    /// The value of the question's only field.
    answer: Option<Value>,
    /// The values of its fields, by name.
    #[serde(default)]
    fields: Map<String, Value>,
    /// Gives no answer, and ends the wait.
    #[serde(default)]
    decline: bool,
    /// Answer only if the call still asks this question.
    round: Option<i64>,
}

/// An answer that is stored.
#[derive(Serialize, JsonSchema)]
struct Answered {
    #[schemars(with = "String")]
    call_id: CallId,
    person: String,
}

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/v1/questions", list)
            .named("listQuestions", "List the questions that wait for a person, oldest first.")
            .audience(PEOPLE)
            .query::<Cursor>(),
        Route::post("/v1/questions/{id}", answer)
            .named("answerQuestion", "Answer a question. It counts as verified.")
            .audience(&[Approver, Operator])
            .body::<Answer>(),
    ]
}

async fn list(
    State(host): State<Host>,
    APerson(person): APerson,
    uri: Uri,
) -> Result<Json<QuestionPage>, Problem> {
    let current = host.current();
    let questions = current.tools.questions();
    let page = questions.waiting(params::after(&uri)?).await?;
    let is_declared = current.identities.people().any(|one| one.name() == person.name());
    let present = |question: Question| {
        let has_link = is_declared && question.admits(&person);
        let answer_url = questions.link(&question, Some(person.name())).filter(|_| has_link);
        let form = question.form()?;
        let Question { call_id, agent, tool, expires_at, inquiry } = question;
        Some(Waiting { call_id, agent, tool, round: inquiry.round, form, answer_url, expires_at })
    };
    Ok(Json(QuestionPage {
        questions: page.items.into_iter().filter_map(present).collect(),
        next: page.next,
    }))
}

async fn answer(
    State(host): State<Host>,
    APerson(person): APerson,
    Id(call_id): Id<CallId>,
    request: Request,
) -> Result<Json<Answered>, Problem> {
    if !Questions::may_answer(&person) {
        let detail = format!("{} needs the role approver or operator", person.name());
        return Err(Problem::new(StatusCode::FORBIDDEN, detail));
    }
    let Answer { answer, fields, decline, round } = body::typed(request, &host).await?;
    let current = host.current();
    let questions = current.tools.questions();
    let question = questions.get(call_id, None).await?;
    let form =
        question.form().filter(|_| round.is_none_or(|round| round == question.inquiry.round));
    let form = form
        .ok_or_else(|| Problem::new(StatusCode::CONFLICT, "That call now asks something else."))?;
    let responses = match decline {
        true => form.declined(),
        false => {
            let values = fields.into_iter().chain(answer.map(|only| ("answer".to_owned(), only)));
            form.filled(values).map_err(DeskError::Invalid)?
        }
    };
    questions.answer(&question, &responses, Respondent::SignedIn(&person)).await?;
    Ok(Json(Answered { call_id, person: person.name().to_owned() }))
}
