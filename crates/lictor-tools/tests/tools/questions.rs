//! `ask_person`, and tools that ask while they run.

use std::sync::Arc;

use lictor_core::{BoxError, Person, Role};
use lictor_layers::{DeskError, Opened};
use lictor_policy::Caller;
use lictor_tools::{Invocation, Reply, Respondent, Tool, Tools};
use serde_json::{Value, json};

use crate::post::{Letter, Post};
use crate::support::{Host, invoke, letter, told};

fn which_region() -> Invocation {
    invoke("ask_person", json!({"question": "Which region?", "choices": ["eu", "us"]}))
}

fn relay(asked: &Reply, answer: &str) -> Invocation {
    invoke("relay_answer", json!({"call_id": asked.call_id, "answer": answer}))
}

/// A host whose letters ask how to be sent, and whose result is the responses.
async fn with_asking_tool() -> Host {
    let host = Host::new().await;
    let properties = json!({
        "stamps": {"type": "integer", "minimum": 1},
        "urgent": {"type": "boolean"},
        "marks": {"type": "array", "items": {"anyOf": [{"const": "f", "title": "Fragile"}, {"const": "p"}]}},
    });
    let schema = json!({"type": "object", "properties": properties, "required": ["stamps"]});
    let params = json!({"message": "How?", "requestedSchema": schema});
    let requests = Arc::new(json!({"how": {"method": "elicitation/create", "params": params}}));
    let raw = tower::service_fn(move |opened: Opened<Post>| {
        let (requests, (_, parent)) = (Value::clone(&requests), opened.into_parts());
        async move { Ok::<_, BoxError>(lictor_tools::ask(&parent, requests).await?["how"].take()) }
    });
    let post = host.kernel.guard(Post).parent_service(raw);
    let tool = Tool::new("send_letter", "", &post, |letter: Letter| letter);
    let tools = Tools::new(&host.kernel, [tool]).with_address("http://host/");
    host.with_tools(tools)
}

#[tokio::test]
async fn a_relayed_answer_must_fit_and_is_unverified() {
    let host = Host::new().await;
    let asked = host.call(which_region()).await;
    assert_eq!(asked.question.as_deref(), Some("Which region?\nanswer: eu | us"));
    assert_eq!(host.call(which_region()).await.call_id, asked.call_id);

    let misfit = host.call(relay(&asked, "mars")).await;
    assert!(misfit.message.unwrap().contains(r#"`answer` must be one of ["eu","us"]"#));
    let stranger = Invocation { caller: Caller::new("tester"), ..relay(&asked, "eu") };
    assert_eq!(told(&host.call(stranger).await), "invalid_arguments");

    let result = host.call(relay(&asked, "eu")).await.result.unwrap();
    let expected = json!({"answer": "eu", "declined": false, "channel": "relayed", "verified": false, "person": null});
    assert_eq!(result, expected);
    assert_eq!(told(&host.call(relay(&asked, "us")).await), "invalid_arguments");
    assert_ne!(host.call(which_region()).await.call_id, asked.call_id);
}

#[tokio::test]
async fn no_answer_approves_a_parked_call() {
    let host = Host::new().await;
    let parked = host.call(letter("press/a")).await;
    assert_eq!(told(&host.call(relay(&parked, "yes")).await), "invalid_arguments");
    let yes = json!({"question": {"action": "accept"}});
    let reply = host
        .tools
        .respond(&Caller::new("coder"), parked.call_id, 2, yes, Some(Default::default()))
        .await;
    assert_eq!(told(&reply), "pending_approval");
    assert_eq!(host.history(parked.call_id).await, "parked");
}

#[tokio::test]
async fn a_clients_decline_leaves_the_question_standing_and_its_accept_proves_no_person() {
    let (host, coder) = (with_asking_tool().await, Caller::new("coder"));
    let asked = host.call(letter("friends/a")).await;
    let (id, round) = (asked.call_id, asked.inquiry.as_ref().unwrap().round);
    let accept = |stamps| json!({"how": {"action": "accept", "content": {"stamps": stamps}}});
    for (round, responses) in [
        (round, json!({"how": {"action": "decline"}})),
        (round, accept(0)),
        (round, json!({})),
        (round + 1, accept(2)),
    ] {
        assert_eq!(host.tools.respond(&coder, id, round, responses, None).await, asked);
    }
    host.tools.respond(&coder, id, round, accept(2), None).await;
    assert_eq!(host.over(id).await.result.unwrap()["content"], json!({"stamps": 2}));
    assert_eq!(host.history(id).await, "opened asked answered closed");
}

#[tokio::test]
async fn a_persons_text_is_read_as_each_fields_kind() {
    let host = with_asking_tool().await;
    let (asked, questions) = (host.call(letter("friends/a")).await, host.tools.questions());
    let question = questions.get(asked.call_id, None).await.unwrap();
    let typed = [("stamps", " 3"), ("urgent", "Yes"), ("marks", "f"), ("marks", "p")];
    let responses = question
        .form()
        .unwrap()
        .filled(typed.map(|(name, text)| (name.into(), text.into())))
        .unwrap();

    let auditor = Person::new("aud", [Role::Auditor]);
    let refused = questions.answer(&question, &responses, Respondent::SignedIn(&auditor)).await;
    assert!(matches!(refused, Err(DeskError::Forbidden(_))));
    let ann = Person::new("ann", [Role::Approver]);
    questions.answer(&question, &responses, Respondent::SignedIn(&ann)).await.unwrap();
    let content = host.over(asked.call_id).await.result.unwrap()["content"].take();
    assert_eq!(content, json!({"stamps": 3, "urgent": true, "marks": ["f", "p"]}));
}

#[tokio::test]
async fn a_link_opens_one_question_for_one_holder() {
    let host = with_asking_tool().await;
    let (asked, other) = (host.call(which_region()).await, host.call(letter("friends/a")).await);
    let questions = host.tools.questions();
    let (link, prefix) =
        (asked.answer_url.unwrap(), format!("http://host/answer/{}/", asked.call_id));
    let secret = link.strip_prefix(&prefix).unwrap();
    let question = questions.get(asked.call_id, None).await.unwrap();
    assert!(questions.opens(&question, None, secret));
    assert!(!questions.opens(&question, Some("ann"), secret));
    assert!(!questions.opens(&question, None, &secret[1..]));
    assert!(!questions.opens(&questions.get(other.call_id, None).await.unwrap(), None, secret));
}
