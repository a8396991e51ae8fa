//! What a notice says. It is written afresh for each attempt, so that no link is ever stored.

use lictor_core::{BoxError, Call, CallId, Timestamp};
use lictor_layers::{DeskError, PendingCall};
use serde_json::{Value, json};

use super::notice::Notice;
use crate::config::Topic;
use crate::text::visible;
use crate::{Host, links};

/// The most characters of any one text.
pub(super) const LONGEST_TEXT: usize = 500;
const CAPABILITIES_SHOWN: usize = 3;

/// It has no `Debug`, since it holds a link.
pub(super) struct Message {
    /// The body of the JSON form.
    pub(super) fields: Value,
    /// What has happened, in the host's own words alone.
    pub(super) headline: &'static str,
    pub(super) link: String,
}

impl Message {
    /// `None` if it turns out that there is nothing to say.
    pub(super) async fn of(
        notice: &Notice,
        call: Option<&Call>,
        host: &Host,
    ) -> Result<Option<Self>, BoxError> {
        let person = notice.person.as_deref();
        let message = match (notice.topic, call) {
            (Topic::Parked, Some(call)) => Self::parked(call.id, person, host).await?,
            (Topic::Asked, Some(call)) => Self::asked(call.id, person, host).await?,
            (_, Some(call)) => Some(Self::unknown(call, host)),
            (_, None) => Some(Self::budget_warning(&notice.warning, host)),
        };
        let Some(mut message) = message else { return Ok(None) };
        let fields = &mut message.fields;
        (fields["person"], fields["timestamp"]) = (person.into(), json!(notice.time));
        if let Some(call) = call {
            (fields["call_id"], fields["agent"]) = (json!(call.id), json!(call.agent));
            (fields["tool"], fields["action"]) = (json!(call.tool), json!(call.action));
        }
        // Scrubbed before it is cut, or half a secret would be left.
        let summary = fields["summary"].as_str().unwrap_or_default();
        fields["summary"] = brief(&host.kernel.secrets().scrubber().text(summary)).into();
        Ok(Some(message))
    }

    pub(super) fn sample(base_url: &str, now: Timestamp) -> Self {
        let link = format!("{base_url}/console");
        let fields = json!({
            "type": "notifier.test",
            "timestamp": now,
            "person": null,
            "summary": "Sent by lictor notify test. Nothing waits for a decision.",
            "console_url": link,
        });
        Self { fields, headline: "This is a test from Lictor.", link }
    }

    async fn parked(
        id: CallId,
        person: Option<&str>,
        host: &Host,
    ) -> Result<Option<Self>, BoxError> {
        let Some(call) = waiting(host.kernel.desk().pending_call(id).await)? else {
            return Ok(None);
        };
        let link = match person {
            Some(person) => links::approval_url(host, id, call.digest, person).await?,
            None => console(host, &format!("/calls/{id}")),
        };
        let fields = json!({
            "type": "call.parked",
            "approval_url": link,
            "summary": summary(&call),
            "rule": call.rule,
            "reason": call.reason,
            "approvals_needed": call.approvals_needed,
            "passkey": call.passkey,
            "digest": call.digest,
            "expires_at": call.expires_at,
        });
        Ok(Some(Self { fields, headline: "A call needs your decision.", link }))
    }

    async fn asked(
        id: CallId,
        person: Option<&str>,
        host: &Host,
    ) -> Result<Option<Self>, BoxError> {
        let current = host.current();
        let questions = current.tools.questions();
        let Some(question) = waiting(questions.get(id, None).await)? else { return Ok(None) };
        // With no form, it asks for what only the agent's MCP client can give.
        let Some((form, link)) = question.form().zip(questions.link(&question, person)) else {
            return Ok(None);
        };
        let fields = json!({
            "type": "call.asked",
            "answer_url": link,
            "summary": form.question,
            "expires_at": question.expires_at,
        });
        Ok(Some(Self { fields, headline: "An agent has a question for you.", link }))
    }

    fn unknown(call: &Call, host: &Host) -> Self {
        let link = console(host, &format!("/calls/{}", call.id));
        let what = call.tool.as_deref().or(call.action.as_deref()).unwrap_or("The call");
        let summary = format!("{what} may or may not have happened. An operator can resolve it.");
        let fields = json!({"type": "call.unknown", "summary": summary, "console_url": link});
        Self { fields, headline: "A call's outcome is unknown.", link }
    }

    fn budget_warning(warning: &Value, host: &Host) -> Self {
        let link = console(host, "/budgets");
        let [agent, budget, scope, spent, unit] = ["agent", "budget", "scope", "amount", "unit"]
            .map(|field| warning[field].as_str().unwrap_or_default());
        let fields = json!({
            "type": "budget.warning",
            "agent": agent,
            "budget": budget,
            "scope": scope,
            "spent": spent,
            "unit": unit,
            "summary": format!("{scope} has spent {spent} {unit} of the budget {budget}."),
            "console_url": link,
        });
        Self { fields, headline: "A budget is running out.", link }
    }
}

/// `text` on one line, with nothing hidden in it, and with a mark if it is cut.
pub(super) fn brief(text: &str) -> String {
    let shown = visible(&String::from_iter(text.chars().take(LONGEST_TEXT + 1)));
    match shown.chars().nth(LONGEST_TEXT) {
        Some(_) => shown.chars().take(LONGEST_TEXT - 1).chain(['…']).collect(),
        None => shown,
    }
}

fn console(host: &Host, path: &str) -> String {
    format!("{}/console{path}", host.current().base_url)
}

fn waiting<T>(found: Result<T, DeskError>) -> Result<Option<T>, DeskError> {
    match found {
        Err(DeskError::NotFound | DeskError::Conflict(_)) => Ok(None),
        found => found.map(Some),
    }
}

/// What it needs. An upstream tool's name says little, so its arguments follow.
fn summary(call: &PendingCall) -> String {
    let shown = call.capabilities.iter().take(CAPABILITIES_SHOWN);
    let mut parts = Vec::from_iter(shown.map(ToString::to_string));
    let more = (call.capabilities.len() - parts.len()) as u64 + call.capabilities_omitted;
    parts.extend((more > 0).then(|| format!("and {more} more")));
    let needs = parts.join(", ");
    match call.capabilities.first() {
        Some(first) if first.action == lictor_core::Action::TOOL_CALL => {
            format!("{needs} {}", call.arguments)
        }
        _ => needs,
    }
}
