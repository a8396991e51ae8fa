//! The model door's rows in the table of routes. The providers' own references give the bodies.

use axum::extract::{Path, Request, State};
use axum::http::{HeaderMap, StatusCode};
use lictor_model::Api::{Anthropic, OpenAi};
use lictor_model::{Api, Endpoint};
use serde_json::{Map, Value};

use super::listing;
use crate::Host;
use crate::identity::Peer;
use crate::openapi::{Audience, Outcome, Shape};
use crate::rest::Route;

type Object = Map<String, Value>;

pub(crate) fn routes() -> Vec<Route> {
    let events = || [Outcome::text("text/event-stream", "The provider's events, as they come.")];
    let routes = [
        call("/openai/v1/chat/completions", Endpoint::ChatCompletions)
            .named("createChatCompletion", "Call a seat with OpenAI Chat Completions.")
            .answers(events()),
        call("/openai/v1/responses", Endpoint::Responses)
            .named("createResponse", "Call a seat with OpenAI Responses.")
            .answers(events()),
        call("/openai/v1/responses/input_tokens", Endpoint::ResponsesInputTokens)
            .named("countResponseTokens", "Count the input of an OpenAI Responses request."),
        list("/openai/v1/models", OpenAi)
            .named("listOpenAiModels", "List this agent's seats that speak OpenAI's API."),
        show("/openai/v1/models/{name}", OpenAi)
            .named("getOpenAiModel", "Get one of this agent's seats that speak OpenAI's API."),
        call("/anthropic/v1/messages", Endpoint::Messages)
            .named("createMessage", "Call a seat with Anthropic Messages.")
            .answers(events()),
        call("/anthropic/v1/messages/count_tokens", Endpoint::MessagesCountTokens)
            .named("countMessageTokens", "Count the input of an Anthropic Messages request."),
        list("/anthropic/v1/models", Anthropic)
            .named("listAnthropicModels", "List this agent's seats that speak Anthropic's API."),
        show("/anthropic/v1/models/{name}", Anthropic).named(
            "getAnthropicModel",
            "Get one of this agent's seats that speak Anthropic's API.",
        ),
    ];
    let object = Shape::of::<Object>();
    let answers = || [Outcome::json(StatusCode::OK, object), Outcome::json_error(object)];
    routes.map(|route| route.audience(&[Audience::Agent]).answers(answers())).into()
}

fn call(path: &'static str, endpoint: Endpoint) -> Route {
    let handler =
        move |State(host): State<Host>, request: Request| super::call(endpoint, host, request);
    Route::post(path, handler)
        .header("Idempotency-Key", "The same key and body give the first call's reply.")
        .body::<Object>()
}

fn list(path: &'static str, api: Api) -> Route {
    Route::get(path, move |State(host): State<Host>, peer: Peer, headers: HeaderMap| async move {
        listing::all(api, &host, &headers, peer).await
    })
}

fn show(path: &'static str, api: Api) -> Route {
    let handler = move |State(host), Path::<String>(name), peer, headers: HeaderMap| async move {
        listing::one(api, &host, &headers, peer, &name).await
    };
    Route::get(path, handler)
}
