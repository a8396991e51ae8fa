//! A message as Slack's incoming webhooks take it.
//!
//! What an agent wrote stands only in `plain_text` blocks. `text`, which is markup and is all that
//! some compatible services read, has the host's own words and the link.

use lictor_core::sabotage;
use serde_json::{Value, json};

use super::message::{LONGEST_TEXT, Message, brief};

/// Escaping makes a character five at most, and Slack takes 3,000 in a block.
const _: () = assert!(5 * LONGEST_TEXT <= 3000);

pub(super) fn body(message: &Message) -> Value {
    let field = |name: &str| message.fields[name].as_str();
    let whom = field("person").map(|person| format!("For {person}: ")).unwrap_or_default();
    let link = escaped(&message.link).replace('|', "%7C");
    let text = format!("{}{} <{link}|Open it>", escaped(&whom), message.headline);

    let mut blocks = vec![
        json!({"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": true}}),
    ];
    let summary = field("summary").filter(|summary| !summary.trim().is_empty());
    blocks.extend(summary.map(|summary| json!({"type": "section", "text": plain(summary)})));
    let labels = [("Agent", "agent"), ("Rule", "rule"), ("Reason", "reason"), ("Call", "call_id")];
    let notes = labels.into_iter().chain([("Expires", "expires_at")]);
    let notes =
        notes.filter_map(|(label, name)| Some(plain(&format!("{label}: {}", field(name)?))));
    let notes = Vec::from_iter(notes);
    blocks.extend((!notes.is_empty()).then(|| json!({"type": "context", "elements": notes})));
    json!({"text": text, "blocks": blocks, "unfurl_links": false, "unfurl_media": false})
}

fn plain(text: &str) -> Value {
    let text = match sabotage::bypassed("chat-markup") {
        true => text.to_owned(),
        // The brackets keep a client from making a link of a bare address.
        false => escaped(&brief(text)).replace("://", "[:]//").replace("www.", "www[.]"),
    };
    json!({"type": "plain_text", "text": text, "emoji": false})
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
