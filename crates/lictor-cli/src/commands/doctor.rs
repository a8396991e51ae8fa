//! `lictor doctor`.

use lictor_host::Diagnosis;
use lictor_host::config::Source;
use lictor_sandbox::Claims;

use crate::output::{self, say, visible};
use crate::settings;
use crate::stop::Stop;

pub(super) async fn run(source: &Source, json: bool) -> Result<(), Stop> {
    let diagnosis = lictor_host::diagnose(&settings::load(source)?).await;
    if json {
        output::json(&diagnosis)?;
    } else {
        lines(&diagnosis).iter().try_for_each(|line| say(visible(line)))?;
    }
    match diagnosis.agents.iter().find(|agent| agent.provider.is_none()) {
        Some(one) => Err(Stop::failed(format!("commands of {} would be refused", one.agent))),
        None => Ok(()),
    }
}

fn lines(Diagnosis { machine, agents, .. }: &Diagnosis) -> Vec<String> {
    let yes = |is_so| if is_so { "yes" } else { "no" }.to_owned();
    let bwrap = machine.bwrap_path.as_ref().map(|path| {
        format!("{} {}", path.display(), machine.bwrap_version.as_deref().unwrap_or_default())
    });
    let facts = [
        ("kernel", machine.kernel.clone()),
        ("user namespaces", yes(machine.user_namespaces)),
        ("Landlock", machine.landlock_abi.map_or(yes(false), |abi| format!("version {abi}"))),
        ("seccomp", yes(machine.seccomp)),
        ("bwrap", bwrap.unwrap_or("not found".into())),
    ];
    let mut lines = vec!["This machine".to_owned()];
    lines.extend(facts.map(|(name, value)| format!("  {name:16} {value}")));
    lines.push("Providers".into());
    for offer in &machine.providers {
        let unavailable = offer.unavailable.as_ref().map(|why| format!("unavailable: {why}"));
        let state = offer.claims.map(enforced).or(unavailable).unwrap_or_default();
        lines.push(format!("  {:16} {state}", offer.name));
    }
    lines.push("Agents".into());
    for agent in agents {
        let provider = agent.provider.as_deref().unwrap_or("refused");
        lines.push(format!("  {:16} {provider}: {}", agent.agent, agent.reason));
        let unruled = "no rule allows it a command, so only `lictor run` applies".to_owned();
        let notes = Some(&unruled).filter(|_| !agent.may_run_commands);
        lines.extend(
            notes.into_iter().chain(&agent.warnings).map(|note| format!("{:19}{note}", "")),
        );
    }
    lines
}

fn enforced(claims: Claims) -> String {
    let all = [
        ("files", claims.files),
        ("hidden paths", claims.hidden_paths),
        ("the network", claims.network),
        ("other processes", claims.other_processes),
    ];
    match Vec::from_iter(all.iter().filter(|(_, is_so)| *is_so).map(|(name, _)| *name))[..] {
        [] => "confines nothing".into(),
        ref names => format!("guards {}", names.join(", ")),
    }
}
