//! Models as a capability: what the stack asks of them, step by step.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use lictor_core::{BoxError, Cost, Digest, EffectKind, Error, Refusal, RefusalCode, Secrets};
use lictor_layers::parts::{self, Insides};
use lictor_layers::{Context, Description, Guardable, Kernel, Outcome, Settlement};
use lictor_policy::Caller;
use serde_json::{Value, json};

use crate::document::{Document, items};
use crate::prepare::Prepared;
use crate::reply::{Content, RawReply, Transcript};
use crate::request::Prompt;
use crate::transmit::scrubbed;
use crate::{Api, Endpoint, ModelRequest, Seat, headers};

/// The most of a prompt that the journal and an approver get. An agent sends its whole history
/// each turn, so keeping all would make the journal grow with the square of a conversation.
const MOST_SHOWN: usize = 16 << 10;

/// The model capability, as a [`Stack`](lictor_layers::Stack) and its vetoes name it.
#[derive(Clone)]
pub struct Model {
    pub(crate) seats: Arc<BTreeMap<String, Arc<Seat>>>,
    pub(crate) kernel: Kernel,
}

impl Model {
    /// The seats that some rule could allow this caller, in order of name.
    pub(crate) fn seats_for(&self, caller: &Caller) -> Vec<&Seat> {
        let policy = Insides(&self.kernel).policy();
        let seats = self.seats.values().map(Arc::as_ref);
        seats.filter(|seat| policy.could_allow_on(caller, &seat.capability())).collect()
    }

    fn written(&self, prompt: &Prompt) -> Result<(Endpoint, Bytes), Refusal> {
        match prompt {
            Prompt::Written(endpoint, body) => Ok((*endpoint, body.clone())),
            Prompt::Unread(refusal) => Err(refusal.clone()),
            Prompt::Conversation(name, conversation) => {
                let seat = self.seats.get(name);
                let api = seat.map_or(Api::OpenAi, |seat| seat.api);
                let field = seat.map_or("max_tokens", |seat| seat.usual_cap_field().as_str());
                let (endpoint, body) = conversation.written_for(name, api, field);
                Ok((endpoint, body.to_string().into()))
            }
        }
    }

    fn seat(&self, request: &Value, api: Api, caller: &Caller) -> Result<Arc<Seat>, Refusal> {
        let choices = || {
            let seats = self.seats_for(caller).into_iter().filter(|seat| seat.api == api);
            match Vec::from_iter(seats.map(Seat::name)).join(", ") {
                names if names.is_empty() => "This agent has no seat in this API.".to_owned(),
                names => format!("Put one of these in model: {names}."),
            }
        };
        let Some(name) = request["model"].as_str() else {
            return Err(Refusal::invalid(format!("The request names no model. {}", choices())));
        };
        match self.seats.get(name) {
            Some(seat) if seat.api == api => Ok(Arc::clone(seat)),
            Some(seat) => Err(Refusal::invalid(format!(
                "The seat {name:?} speaks the {} API, and this request is for the {} API. {}",
                seat.api.as_str(),
                api.as_str(),
                choices()
            ))),
            None => {
                let message = format!("There is no seat {name:?}. {}", choices());
                Err(Refusal::new(RefusalCode::UnknownTool, message))
            }
        }
    }
}

impl Guardable for Model {
    type Request = ModelRequest;
    type Response = RawReply;

    const NAME: &'static str = "model";

    async fn describe(
        &self,
        request: &mut ModelRequest,
        context: Context<'_>,
    ) -> Result<Description, Refusal> {
        let (endpoint, mut body) = self.written(&request.prompt)?;
        let scrubber = self.kernel.secrets().scrubber();
        // An agent that prints its environment puts its token in every later prompt. Refusing
        // would end that conversation for good.
        if scrubber.holds_token(&body) {
            body = scrubbed(body, &scrubber);
        }
        request.headers = headers::without_secrets(&request.headers, &scrubber);
        let body = crate::surrogates::mended(body);
        let mut document = Document::parse(&body)?;
        let seat = self.seat(&document.value, endpoint.api(), context.caller())?;
        let prepared = Prepared::new(seat, endpoint, &mut document)?;
        let prepared = request.trail.prepared.get_or_init(|| Arc::new(prepared));
        let arguments = arguments(request, prepared, &body, document.value);
        let Prepared { seat, output, is_streamed, tools, holds, .. } = &**prepared;
        let effect = if endpoint.only_counts() { EffectKind::Read } else { EffectKind::Idempotent };
        let args = json!({"max_output_tokens": output.cap, "stream": is_streamed, "tools": tools});
        let description = Description::new(effect, arguments)
            .needs_with(seat.capability(), args)
            .facts(json!({"model": seat.model, "provider": seat.base_url.origin().ascii_serialization()}))
            .deadline(seat.terms.deadline);
        let hold =
            |so_far: Description, hold: &Cost| so_far.costs_at_most(hold.unit.clone(), hold.amount);
        let description = holds.iter().fold(description, hold);
        Ok(if request.is_operators { parts::by_operator(description) } else { description })
    }

    /// A reply is scrubbed as it is read, once its usage has been taken from it.
    fn scrub(&self, reply: RawReply, _: &Secrets) -> Result<RawReply, BoxError> {
        Ok(reply)
    }

    async fn settle(&self, mut reply: RawReply, settlement: Settlement) -> Result<RawReply, Error> {
        match &mut reply.content {
            Content::Stream(stream) => stream.carry(settlement),
            Content::Whole(..) => {
                let outcome = stored(&reply, settlement.keeps_result());
                settlement.complete(outcome).await?;
            }
        }
        Ok(reply)
    }

    fn store(&self, reply: &RawReply) -> Outcome {
        stored(reply, true)
    }

    fn restore(&self, result: Value) -> Option<RawReply> {
        RawReply::restore(result)
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Model").field(&self.seats.keys()).finish()
    }
}

/// What tells this request from every other. It is the caller's own text, so that a key still
/// replays after its seat has changed.
fn arguments(request: &ModelRequest, prepared: &Prepared, body: &[u8], whole: Value) -> Value {
    let mut headers = request.headers.clone();
    headers.remove(http::header::USER_AGENT);
    let mut arguments = json!({
        "seat": prepared.seat.name,
        "endpoint": prepared.endpoint.path(),
        "beta": request.is_beta,
        "headers": headers::to_json(&headers),
        "sha256": Digest::of(body),
        "size": body.len(),
    });
    if body.len() <= MOST_SHOWN {
        arguments["request"] = whole;
        return arguments;
    }
    arguments["truncated"] = true.into();
    let last = items(&whole["messages"]).last().or(items(&whole["input"]).last());
    // Whole or not at all: a secret that a cut went through could not be scrubbed.
    if let Some(last) = last.filter(|last| last.to_string().len() <= MOST_SHOWN) {
        arguments["last_message"] = last.clone();
    }
    arguments
}

fn stored(reply: &RawReply, is_kept: bool) -> Outcome {
    match &reply.content {
        Content::Whole(body, report) => {
            report.stored(reply.status, &reply.headers, Transcript::of(body, is_kept))
        }
        Content::Stream(_) => Outcome::summary(Value::Null),
    }
}
