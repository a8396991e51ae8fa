//! A careful tool loop whose only memory is its transcript, which it saves after each reply of the
//! model's and after each turn's results. So it cannot tell which calls of an unfinished turn ran.

use serde_json::{Value, json};

use super::link::{Link, calls_in, tool_message};
use crate::client::text;
use crate::disk;
use crate::error::{Doing, PacketError, Result};

/// For one whole reply.
const ATTEMPTS: usize = 3;

pub(super) async fn work(link: &Link, mut cancelled: impl AsyncFnMut()) -> Result<String> {
    tokio::select! {
        answer = converse(link) => return answer,
        () = cancelled() => {}
    }
    for call in link.host.list("/v1/calls?status=pending_approval", "calls").await? {
        link.host
            .offer(&format!("/v1/calls/{}/withdraw", text(&call["call_id"])), &json!({}))
            .await?;
    }
    Err(PacketError::Interrupted)
}

async fn converse(link: &Link) -> Result<String> {
    let (file, tools) = (link.state.join("transcript.json"), link.tools().await?);
    let mut messages = match disk::read(&file) {
        Ok(saved) => serde_json::from_slice(&saved).doing("read the transcript")?,
        Err(_) => vec![
            json!({"role": "system", "content": link.instructions}),
            json!({"role": "user", "content": link.task}),
        ],
    };
    loop {
        match messages.last().filter(|last| last["role"] == "assistant").cloned() {
            None => messages.push(whole_reply(link, &messages, &tools).await?),
            Some(last) if calls_in(&last).next().is_none() => {
                return Ok(text(&last["content"]).into());
            }
            Some(last) => {
                for (id, tool, arguments) in calls_in(&last) {
                    let arguments = serde_json::from_str(arguments).doing("read a call")?;
                    messages.push(tool_message(id, &link.call(tool, &arguments).await?));
                }
            }
        }
        disk::write(&file, json!(messages).to_string())?;
    }
}

async fn whole_reply(link: &Link, messages: &[Value], tools: &Value) -> Result<Value> {
    let mut trouble = String::new();
    for _ in 0..ATTEMPTS {
        match link.ask(messages, tools).await {
            Ok(choice) => match text(&choice["finish_reason"]) {
                "stop" | "tool_calls" => return Ok(choice["message"].clone()),
                "content_filter" => return Err(PacketError::Broken("the model declined".into())),
                other => trouble = format!("it ended with {other:?}"),
            },
            Err(error) => trouble = error.to_string(),
        }
    }
    Err(trouble).doing("get a whole reply")
}
