//! `lictor explain`.

use lictor_core::Capability;
use lictor_host::Particulars;
use lictor_host::config::Source;

use crate::args::Explain;
use crate::output::{self, say, visible};
use crate::settings;
use crate::stop::Stop;

pub(super) fn run(source: &Source, question: Explain) -> Result<(), Stop> {
    let Explain { agent, action, resource, args, json } = question;
    let args = serde_json::from_str(args.as_deref().unwrap_or("{}"))
        .map_err(|error| Stop::Usage(format!("--args takes one JSON object: {error}")))?;
    let config = settings::load(source)?;
    let given = Particulars { args, ..Particulars::default() };
    let answer = lictor_host::explain(&config, &agent, Capability::new(action, resource), given)?;
    if json {
        return output::json(&answer);
    }

    say(visible(&format!("{} {}", answer.decision, answer.capability)))?;
    for rule in &answer.rules {
        say(visible(&format!("  {rule}")))?;
    }
    if let (Some(code), Some(message)) = (answer.code, &answer.message) {
        say(visible(&format!("  {code}: {message}")))?;
    } else if answer.rules.iter().all(|rule| !rule.applies) {
        say("  no rule applies, and the policy's default is to ask")?;
    }
    if !answer.waiting_for.is_empty() {
        say(format!("  who may decide: {}", answer.waiting_for.join(", ")))?;
    }
    Ok(())
}
