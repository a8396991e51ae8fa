//! Usage in every spelling, and when it is unknown.

use std::sync::Arc;

use lictor_core::{SystemClock, Unit};
use lictor_model::Endpoint::{ChatCompletions, Messages, MessagesCountTokens, Responses};
use lictor_model::{Completion, Price};
use lictor_policy::Budget;
use serde_json::{Value, json};

use crate::rig::Rig;

/// Input, cache reads, cache writes and output.
fn classes(completion: &Completion) -> Option<[u64; 4]> {
    completion.usage.map(|usage| [usage.input, usage.cache_read, usage.cache_write, usage.output])
}

#[tokio::test]
async fn each_spelling_is_read() {
    let rig = Rig::new().await;
    for (usage, expected) in [
        (
            r#""prompt_tokens": 10, "completion_tokens": 5, "prompt_tokens_details": null"#,
            [10, 0, 0, 5],
        ),
        (r#""prompt_tokens": "10", "completion_tokens": 4.5"#, [10, 0, 0, 5]),
        (r#""prompt_tokens": 10, "total_tokens": 15"#, [10, 0, 0, 5]),
        (
            r#""prompt_tokens": 10, "completion_tokens": 5, "prompt_cache_hit_tokens": 6"#,
            [4, 6, 0, 5],
        ),
        (
            r#""prompt_tokens": 10, "completion_tokens": 5, "cache_read_input_tokens": 6, "cache_creation_input_tokens": 3, "prompt_tokens_details": {"cached_tokens": 6}"#,
            [1, 6, 3, 5],
        ),
        (
            r#""prompt_tokens": 2, "completion_tokens": 5, "cache_read_input_tokens": 6"#,
            [2, 6, 0, 5],
        ),
        (r#""input_tokens": 10, "output_tokens": 5, "cache_read_input_tokens": 6"#, [10, 6, 0, 5]),
        (
            r#""input_tokens": 10, "output_tokens": 5, "input_tokens_details": {"cached_tokens": 6}"#,
            [4, 6, 0, 5],
        ),
        (
            r#""prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15, "completion_tokens_details": {"reasoning_tokens": 3}"#,
            [10, 0, 0, 5],
        ),
        (
            r#""prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 18, "completion_tokens_details": {"reasoning_tokens": 3}"#,
            [10, 0, 0, 8],
        ),
        (r#""prompt_tokens": 10, "completion_tokens": 5, "reasoning_tokens": 30"#, [10, 0, 0, 35]),
        (
            r#""input_tokens": 10, "output_tokens": 5, "iterations": [{"type": "compaction", "input_tokens": 90, "output_tokens": 1}, {"type": "message", "input_tokens": 10, "output_tokens": 5}]"#,
            [100, 0, 0, 6],
        ),
    ] {
        let report: Value = format!("{{{usage}}}").parse().unwrap();
        let completion = rig.whole(ChatCompletions, json!({"usage": report})).await;
        assert_eq!(classes(&completion), Some(expected), "{usage}");
        assert_eq!(rig.amounts("closed").await.1, expected.iter().sum::<u64>());
    }
}

#[tokio::test]
async fn a_report_that_makes_no_sense_is_unknown_and_charged_its_hold() {
    let rig = Rig::new().await;
    let with = |count: Value| json!({"prompt_tokens": 10, "completion_tokens": count});
    let zeros = json!({"prompt_tokens": 0, "completion_tokens": 0});
    let bad = [json!(null), json!(-5), json!(1e30), json!("NaN"), json!("many"), json!([5])];
    for usage in bad.map(with).into_iter().chain([json!({}), json!(7), zeros]) {
        assert_eq!(
            rig.whole(ChatCompletions, json!({"usage": usage})).await.usage,
            None,
            "{usage}"
        );
        assert_eq!(rig.amounts("closed").await, rig.amounts("opened").await);
    }
}

#[tokio::test]
async fn a_streams_counts_are_totals_so_far() {
    let rig = Rig::new().await;
    let usage = json!({"input_tokens": 10, "cache_read_input_tokens": 6, "output_tokens": 1});
    let start = json!({"type": "message_start", "message": {"usage": usage}});
    let (delta, stop) =
        (|usage| json!({"type": "message_delta", "usage": usage}), json!({"type": "message_stop"}));
    let last = json!({"input_tokens": 0, "cache_read_input_tokens": null, "output_tokens": 5});
    let events = [start.clone(), delta(json!({"output_tokens": 3})), delta(last), stop.clone()];
    assert_eq!(classes(&rig.streamed(Messages, &events).await), Some([10, 6, 0, 5]));
    assert_eq!(rig.streamed(Messages, &[start, stop]).await.usage, None);

    let early = json!({"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 0}});
    let more = json!({"choices": [{"delta": {"content": "hi"}, "finish_reason": "stop"}]});
    assert_eq!(rig.streamed(ChatCompletions, &[early, more]).await.usage, None);
}

#[tokio::test]
async fn a_long_cache_write_is_charged_at_its_own_price() {
    let price =
        Price::per_million(2.into(), 0.into()).cache_write(3.into()).cache_write_long(4.into());
    let rig = Rig::with(|seat| seat.price(price)).await;
    let usage = json!({"input_tokens": 1, "output_tokens": 1, "cache_creation_input_tokens": 110,
        "cache_creation": {"ephemeral_5m_input_tokens": 10, "ephemeral_1h_input_tokens": 100}});
    rig.will_answer(200, &[], json!({"usage": usage}));
    rig.ask(Messages, json!({"cache_control": {"ttl": "1h"}})).await.unwrap();
    assert_eq!(rig.amounts("closed").await.0.to_string(), "0.000432");
}

#[tokio::test]
async fn a_stream_that_fails_is_charged_what_is_known_of_it() {
    let rig = Rig::new().await;
    let usage = json!({"input_tokens": 30, "output_tokens": 5});
    rig.streamed(Responses, &[json!({"type": "response.failed", "response": {"usage": usage}})])
        .await;
    assert_eq!(rig.amounts("unknown").await.1, 35);

    let busy = json!({"type": "error", "error": {"type": "overloaded_error"}});
    rig.streamed(Messages, &[json!({"type": "ping"}), busy.clone()]).await;
    assert_eq!(rig.amounts("closed").await, (0.into(), 0));

    let start = |input: u64| json!({"type": "message_start", "message": {"usage": {"input_tokens": input, "output_tokens": 1}}});
    rig.streamed(Messages, &[start(30), busy.clone()]).await;
    assert_eq!(rig.amounts("unknown").await, rig.amounts("opened").await);
    rig.streamed(Messages, &[start(900_000), busy]).await;
    assert_eq!(rig.amounts("unknown").await.1, 900_001);
}

#[tokio::test]
async fn what_is_free_still_runs_after_an_overrun() {
    let budget = Budget::new("spend", Unit::USD, 1.into());
    let rig = Rig::under(vec![budget], Arc::new(SystemClock), |seat| seat).await;
    rig.whole(Messages, json!({"usage": {"input_tokens": 3_000_000, "output_tokens": 1}})).await;
    assert!(rig.ask(Messages, json!({})).await.is_err());
    rig.whole(MessagesCountTokens, json!({"input_tokens": 3})).await;
    assert_eq!(rig.received().len(), 2);
}
