//! What is written into a request, what it holds, and what is refused for having no bound.

use std::sync::{Arc, Mutex};

use lictor_core::{Clock, Decimal, RefusalCode, Timestamp, Unit, Window};
use lictor_model::Endpoint::{ChatCompletions, Messages, Responses};
use lictor_model::{CapField, Completion, ModelError, ModelRequest, Unbounded};
use lictor_policy::Budget;
use serde_json::{Value, json};

use crate::rig::Rig;

#[track_caller]
fn assert_refused(result: Result<Completion, ModelError>, code: RefusalCode, words: &str) {
    let Err(ModelError::Call(error)) = &result else {
        panic!("not refused for {words}: {result:?}")
    };
    let refusal = error.refusal().unwrap();
    assert!(refusal.code == code && refusal.message.contains(words), "{refusal} lacks {words}");
}

fn with_part(part: Value) -> Value {
    json!({"messages": [{"role": "user", "content": [part]}]})
}

async fn sent(rig: &Rig, endpoint: lictor_model::Endpoint, fields: Value) -> Value {
    rig.ask(endpoint, fields).await.unwrap();
    let mut sent = rig.received().pop().unwrap();
    sent.as_object_mut().unwrap().remove("model");
    sent
}

#[tokio::test]
async fn the_limit_on_output_is_written_in() {
    let rig = Rig::new().await;
    let thinking =
        |cap: u32, budget: u32| json!({"max_tokens": cap, "thinking": {"budget_tokens": budget}});
    for (endpoint, asked, expected) in [
        (ChatCompletions, json!({"max_completion_tokens": null}), json!({"max_tokens": 4000})),
        (ChatCompletions, json!({"max_tokens": 1e30}), json!({"max_tokens": 4000})),
        (ChatCompletions, json!({"max_tokens": 50.0}), json!({"max_tokens": 50})),
        (
            ChatCompletions,
            json!({"max_tokens": 9000, "max_completion_tokens": 5}),
            json!({"max_tokens": 4000, "max_completion_tokens": 5}),
        ),
        (
            ChatCompletions,
            json!({"max_tokens": 5, "n_predict": 9000}),
            json!({"max_tokens": 5, "n_predict": 5}),
        ),
        (Responses, json!({"max_tokens": 5}), json!({"max_tokens": 5, "max_output_tokens": 4000})),
        (Messages, thinking(32000, 31999), thinking(4000, 2000)),
        (Messages, thinking(32000, 3000), thinking(4000, 3000)),
    ] {
        assert_eq!(sent(&rig, endpoint, asked).await, expected);
    }
    let rig = Rig::with(|seat| seat.cap_field(CapField::MaxCompletionTokens)).await;
    for (asked, cap) in [(json!({"max_tokens": 9000}), 9000), (json!({}), 4096)] {
        assert_eq!(sent(&rig, ChatCompletions, asked).await, json!({"max_completion_tokens": cap}));
    }
}

#[tokio::test]
async fn what_a_provider_might_read_otherwise_is_refused() {
    let rig = Rig::with(|seat| seat.max_output_tokens(1000)).await;
    for (fields, words) in [
        (r#""max_tokens": -1"#, "whole number"),
        (r#""max_tokens": 0"#, "whole number"),
        (r#""max_tokens": 1.5"#, "whole number"),
        (r#""max_tokens": "9000""#, "whole number"),
        (r#""n": "3""#, "whole number"),
        (r#""n": 1e19"#, "128 at most"),
        (r#""stream": "yes""#, "true or false"),
        (r#""stream": true, "stream_options": 1"#, "an object"),
        (r#""Max_Tokens": 9000"#, "as \"max_tokens\""),
        (r#""max_tokens": 1, "max_\u0074okens": 9000"#, "given twice"),
        (r#""tools": [{"type": "web_search", "type": "function"}]"#, "given twice"),
        (r#""cut"#, "not usable JSON"),
    ] {
        let request =
            ModelRequest::new(ChatCompletions, format!(r#"{{"model": "openai", {fields}}}"#));
        assert_refused(rig.models.complete(request).await, RefusalCode::InvalidArguments, words);
    }
    let thinking = json!({"max_tokens": 9000, "thinking": {"budget_tokens": 2000}});
    assert_refused(rig.ask(Messages, thinking).await, RefusalCode::InvalidArguments, "thinking");
    assert_eq!(rig.received(), Vec::<Value>::new());
}

#[tokio::test]
async fn input_is_held_by_its_bytes_at_the_dearest_class_and_an_image_by_its_ceiling() {
    let rig = Rig::new().await;
    let image =
        |size| json!({"type": "image", "source": {"type": "base64", "data": "A".repeat(size)}});
    for (fields, least) in [
        (with_part(json!({"type": "text", "text": "語".repeat(1000)})), 3000),
        (with_part(image(10)), 5000),
        (with_part(json!({"type": "tool_result", "content": [image(100_000)]})), 5000),
        (json!({"tools": [{"name": "f"}]}), 1024),
        (json!({"tools": [{"name": "bash", "type": "bash_20250124"}]}), 3072),
        (
            with_part(json!({"type": "tool_use", "input": {"image_url": "https://example.com/a"}})),
            0,
        ),
    ] {
        rig.ask(Messages, fields).await.unwrap();
        let (dollars, tokens) = rig.amounts("opened").await;
        let input = tokens - 4000;
        assert!((least + 64..least + 300).contains(&input), "{input} for {least}");
        assert_eq!(dollars, Decimal::new((input * 3 + 4000 * 10).try_into().unwrap(), 6));
    }
}

#[tokio::test]
async fn what_has_no_bound_is_refused() {
    let rig = Rig::new().await;
    let source = |kind: &str| with_part(json!({"type": "document", "source": {"type": kind}}));
    for (endpoint, fields, lack) in [
        (ChatCompletions, json!({"web_search_options": {}}), "hosted_tools"),
        (
            Responses,
            json!({"input": [{"type": "additional_tools", "tools": [{"type": "mcp"}]}]}),
            "hosted_tools",
        ),
        (
            Responses,
            json!({"tools": [{"type": "shell", "environment": {"type": "container_auto"}}]}),
            "hosted_tools",
        ),
        (Messages, json!({"mcp_servers": [{}]}), "hosted_tools"),
        (
            ChatCompletions,
            with_part(json!({"image_url": {"url": "https://example.com/a"}})),
            "linked_media",
        ),
        (ChatCompletions, with_part(json!({"file": {"file_id": "f"}})), "linked_media"),
        (
            Responses,
            json!({"input": [{"output": [{"file_url": "https://example.com/a"}]}]}),
            "linked_media",
        ),
        (Messages, source("url"), "linked_media"),
        (Messages, source("base64"), "documents"),
        (ChatCompletions, with_part(json!({"input_audio": {"data": "AA"}})), "audio"),
        (Responses, json!({"input": [{"id": "msg_0"}]}), "stored_context"),
        (Responses, json!({"prompt": {"id": "p"}}), "stored_context"),
        (Responses, json!({"background": true}), "background"),
        (
            Messages,
            json!({"context_management": {"edits": [{"type": "compact_20260112"}]}}),
            "compaction",
        ),
        (ChatCompletions, json!({"prediction": {}}), "special_rates"),
        (Messages, json!({"system": [{"cache_control": {"ttl": "1h"}}]}), "cache_write_long"),
    ] {
        assert_refused(rig.ask(endpoint, fields).await, RefusalCode::PriceUnknown, lack);
    }
    assert_eq!(rig.received(), Vec::<Value>::new());
    let harmless = json!({"background": false, "previous_response_id": null, "mcp_servers": [],
        "service_tier": "auto", "modalities": ["text"], "tools": [{"type": "shell"}],
        "context_management": {"edits": [{"type": "clear_thinking_20251015"}]}});
    rig.ask(Responses, harmless).await.unwrap();
}

#[tokio::test]
async fn an_allowed_feature_needs_a_hold_in_each_budgets_unit() {
    let allowing = |seat: lictor_model::SeatBuilder| {
        seat.allow(Unbounded::Background).hold(Unit::USD, 1.into())
    };
    let (rig, fields) = (Rig::with(allowing).await, || json!({"background": true}));
    assert_refused(rig.ask(Responses, fields()).await, RefusalCode::PriceUnknown, "counts tokens");
    let rig = Rig::with(|seat| allowing(seat).hold(Unit::TOKENS, 100_000.into())).await;
    rig.ask(Responses, fields()).await.unwrap();
    let (dollars, tokens) = rig.amounts("opened").await;
    assert!(dollars > Decimal::ONE && tokens > 104_096, "{dollars} and {tokens}");
}

struct SetClock(Mutex<&'static str>);

impl Clock for SetClock {
    fn now(&self) -> Timestamp {
        self.0.lock().unwrap().parse().unwrap()
    }
}

#[tokio::test]
async fn a_daily_budget_that_is_spent_at_23_59_is_fresh_after_midnight() {
    let clock = Arc::new(SetClock(Mutex::new("2027-03-01T23:59:00Z")));
    let daily = Budget::new("daily", Unit::TOKENS, 5000.into()).window(Window::Day);
    let rig = Rig::under(vec![daily], clock.clone(), |seat| seat).await;
    rig.ask(Messages, json!({})).await.unwrap();
    let reset = "resets at 2027-03-02T00:00:00Z";
    assert_refused(rig.ask(Messages, json!({})).await, RefusalCode::BudgetExceeded, reset);
    *clock.0.lock().unwrap() = "2027-03-02T00:01:00Z";
    rig.ask(Messages, json!({})).await.unwrap();
    assert_eq!(rig.received().len(), 2);
}
