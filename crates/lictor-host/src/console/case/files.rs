//! What a write, an edit, a move or a deletion will do.

use std::time::Duration;

use lictor_core::{Action, random};
use lictor_fs::{Encoding, FileRequest, FileResponse};
use maud::{Markup, html};
use serde_json::Value;
use tokio::time::timeout;
use tower::ServiceExt;

use super::preview::{Preview, panel, target};
use super::{Case, diff};
use crate::console::gate::Arrival;
use crate::console::show::{self, Room};

const LARGEST_COMPARED: usize = 1 << 20;
const READ_WAIT: Duration = Duration::from_secs(2);

/// A file's text, in which `stand_in` has taken the place of each secret. No agent can write that,
/// so a write that would replace a secret with "[redacted]" shows as a change.
pub(super) struct Current {
    pub(super) text: String,
    pub(super) stand_in: String,
}

pub(super) async fn preview(arrival: &Arrival, case: &Case, room: &mut Room) -> Option<Preview> {
    let (arguments, facts) = (case.part("arguments"), case.part("facts"));
    let mut written = case.capabilities();
    written.retain(|one| one.action == Action::FS_WRITE);
    // The real path, whatever links the agent's spelling went through.
    let path = &written.first()?.resource;
    let text = |name: &str| arguments[name].as_str();
    let named = target(path, room);
    Some(match case.call.tool.as_deref()? {
        "write_file" if facts["exists"] == false => {
            let content = text("content")?;
            (
                html! { "create " (named) },
                diff::between(&Current::of(""), content, "New file", room),
            )
        }
        "write_file" => {
            let content = text("content")?;
            let detail = match current(arrival, case, path, content.len()).await {
                Ok(now) => diff::between(&now, content, "Changes to the file as it is now", room),
                Err(why) => {
                    html! { (why) (panel("Its whole content is replaced with", room.block(content))) }
                }
            };
            (html! { "overwrite " (named) }, detail)
        }
        "edit_file" => {
            let (old, new) = (text("old")?, text("new")?);
            let now = current(arrival, case, path, new.len()).await;
            let detail = match now.and_then(|now| Ok((edited(&now.text, old, new)?, now))) {
                Ok((after, now)) => {
                    diff::between(&now, &after, "Changes to the file as it is now", room)
                }
                Err(why) => {
                    html! { (why) (diff::between(&Current::of(old), new, "The passage that is replaced", room)) }
                }
            };
            (html! { "edit " (named) }, detail)
        }
        "move_file" => {
            let to = target(written.get(1).map(|to| to.resource.as_str()).or(text("to"))?, room);
            let detail =
                html! { dl.fields { dt { "From" } dd { (named) } dt { "To" } dd { (to) } } };
            (html! { "move " (named) }, panel(extent(facts), detail))
        }
        "delete_file" => {
            let paths =
                Vec::from_iter(written.iter().map(|one| crate::text::visible(&one.resource)));
            let omitted = case.part("capabilities_omitted").as_u64().unwrap_or_default() as usize;
            let detail =
                html! { (room.block(&paths.join("\n"))) (room.omit(omitted, "more path")) };
            (html! { "delete " (named) }, panel(extent(facts), detail))
        }
        _ => return None,
    })
}

impl Current {
    fn of(text: &str) -> Self {
        Self { text: text.to_owned(), stand_in: hex::encode(random::<16>()) }
    }
}

/// The file as it is now, or what to say in its place. Only those who may decide are shown it: the
/// journal, which everyone reads, does not have it.
async fn current(
    arrival: &Arrival,
    case: &Case,
    path: &str,
    incoming: usize,
) -> Result<Current, Markup> {
    let workspace = arrival.host.current().console.workspace.clone();
    let workspace = workspace.filter(|_| case.is_mine_to_decide()).ok_or(html! {})?;
    let read = workspace.oneshot(FileRequest::read_page(path, 0, Some(LARGEST_COMPARED as u64)));
    let Ok(Ok(FileResponse::Read(page))) = timeout(READ_WAIT, read).await else {
        return Err(uncompared("the file cannot be read now"));
    };
    if page.truncated || incoming > LARGEST_COMPARED {
        return Err(uncompared("the file or its new text is over 1 MiB"));
    }
    if page.encoding != Encoding::Utf8 {
        return Err(uncompared("the file is not text"));
    }
    let (mut now, mut from) = (Current::of(""), 0);
    let bytes = page.content.as_bytes();
    for secret in arrival.host.kernel.secrets().scrubber().spans(bytes) {
        now.text += &String::from_utf8_lossy(&bytes[from..secret.start]);
        now.text += &now.stand_in;
        from = secret.end;
    }
    now.text += &String::from_utf8_lossy(&bytes[from..]);
    Ok(now)
}

/// As the edit itself does, this reads LF as CRLF in a file that has only CRLF.
fn edited(text: &str, old: &str, new: &str) -> Result<String, Markup> {
    let has_only_crlf =
        text.contains('\n') && text.matches("\r\n").count() == text.matches('\n').count();
    let adapted = |part: &str| match has_only_crlf && !old.contains('\r') {
        true => part.replace("\r\n", "\n").replace('\n', "\r\n"),
        false => part.to_owned(),
    };
    let (old, new) = (adapted(old), adapted(new));
    let is_once = text.find(&old).is_some_and(|first| text.rfind(&old) == Some(first));
    is_once
        .then(|| text.replacen(&old, &new, 1))
        .ok_or_else(|| uncompared("the file does not hold this passage exactly once"))
}

fn uncompared(why: &str) -> Markup {
    html! { p.notice.warn { "This is not compared with the file, since " (why) "." } }
}

fn extent(facts: &Value) -> String {
    let number = |name: &str| facts[name].as_u64().map(|number| number as usize);
    match (number("entries"), number("size"), facts["kind"].as_str()) {
        (Some(entries), ..) => format!("A folder, with {} in it", show::count(entries, "item")),
        (_, _, Some("symlink")) => "A link, and not what it leads to".into(),
        (_, Some(size), _) => format!("A file of {}", show::count(size, "byte")),
        _ => "There was nothing there when it was asked".into(),
    }
}
