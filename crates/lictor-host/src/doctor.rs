//! What this machine offers for confining commands, and what that means for each agent.

use std::sync::Arc;

use lictor_core::Action;
use lictor_process::Sandbox;
use lictor_sandbox::{Access, Choice, Survey, survey};
use serde::Serialize;

use crate::config::{AgentConfig, Config};

/// The machine, and each agent of one configuration on it.
#[derive(Debug, Serialize)]
pub struct Diagnosis {
    /// The machine.
    #[serde(flatten)]
    pub machine: Survey,
    /// The value of `sandbox.provider`.
    pub provider: Choice,
    /// The agents, in order of name.
    pub agents: Vec<Outlook>,
}

/// How one agent's commands would fare if they started now.
#[derive(Debug, Serialize)]
pub struct Outlook {
    /// The agent.
    pub agent: String,
    /// Whether any rule could let it run a command.
    pub may_run_commands: bool,
    /// The provider that would confine them. Without one they are refused.
    pub provider: Option<String>,
    /// Why that one, or why none, with the remedy.
    pub reason: String,
    /// The files and trees that they could read, beyond the system's.
    pub read: Vec<String>,
    /// Those that they could write too.
    pub write: Vec<String>,
    /// Those that would be masked.
    pub hidden: Vec<String>,
    /// Where the view and the rules may come to differ.
    pub warnings: Vec<String>,
}

/// Probes the providers, and takes each agent's snapshot. It opens no store and changes nothing.
pub async fn diagnose(config: &Config) -> Diagnosis {
    let (machine, mut agents) = (survey().await, Vec::new());
    for agent in &config.agents {
        agents.push(outlook(config, agent, &machine).await);
    }
    Diagnosis { machine, provider: config.sandbox.provider, agents }
}

async fn outlook(config: &Config, agent: &AgentConfig, machine: &Survey) -> Outlook {
    let (sandbox, policy) = (Sandbox::new(config.sandbox.clone()), Arc::new(config.policy()));
    let may_run_commands = policy.could_allow(&agent.caller, &Action::PROC_SPAWN);
    let preview = sandbox.preview(policy, agent.caller.clone()).await;
    let (snapshot, provider) = preview.unwrap_or_else(|refusal| (Default::default(), Err(refusal)));
    let view = snapshot.view();
    let given = |wanted| {
        let entries = view.iter().filter(|(_, access)| *access == wanted);
        entries.map(|(path, _)| path.to_string_lossy().into_owned()).collect()
    };
    let passed_over = machine.providers.first().and_then(|first| first.unavailable.as_ref());
    let reason = match (&provider, config.sandbox.provider, passed_over) {
        (Err(refusal), ..) => refusal.message.clone(),
        (_, Choice::Directory, _) => "sandbox.provider names it, and it confines nothing".into(),
        (_, Choice::Auto, Some(why)) => format!("it enforces this view, with no network; {why}"),
        (_, Choice::Auto, None) => "it is the first choice, and it works here".into(),
        _ => "sandbox.provider names it".into(),
    };
    Outlook {
        agent: agent.name.clone(),
        may_run_commands,
        provider: provider.ok(),
        reason,
        read: given(Access::Read),
        write: given(Access::Write),
        hidden: given(Access::Hidden),
        warnings: snapshot.warnings(),
    }
}
