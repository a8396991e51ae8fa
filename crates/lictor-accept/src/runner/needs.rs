//! What scenarios need of the machine, as tags.
//!
//! `@needs-linux` is the system. `@needs-bubblewrap` and `@needs-landlock` are providers that work
//! here, and `@needs-sandbox` is either. Any other, such as `@needs-git`, is a program on `PATH`.

use std::collections::BTreeSet;
use std::env;
use std::path::Path;
use std::process::Stdio;

use cucumber::gherkin::Scenario;
use serde_json::Value;
use tokio::process::Command;
use tokio::sync::OnceCell;

use crate::stage::patience::awaiting;
use crate::stage::scratch::Scratch;

pub(super) fn of(scenario: &Scenario) -> impl Iterator<Item = &str> {
    scenario.tags.iter().filter_map(|tag| tag.strip_prefix("needs-"))
}

/// Those of `needs` that this machine does not meet.
pub(super) async fn unmet(
    needs: BTreeSet<&str>,
    is_linux: bool,
    binary: &Path,
) -> BTreeSet<String> {
    let (mut unmet, diagnosis) = (BTreeSet::new(), OnceCell::new());
    let works = async |name: &str| {
        let offers = diagnosis.get_or_init(|| doctor(binary)).await["providers"].as_array();
        let mut offers = offers.into_iter().flatten();
        offers.any(|offer| offer["name"] == name && offer["claims"]["other_processes"] == true)
    };
    for need in needs {
        let is_met = match need {
            "linux" => is_linux,
            "bubblewrap" | "landlock" => works(need).await,
            "sandbox" => works("bubblewrap").await || works("landlock").await,
            "postgres" => crate::stage::database::is_installed().await,
            program => is_on_path(program),
        };
        unmet.extend((!is_met).then(|| need.to_owned()));
    }
    unmet
}

/// The binary's own word on which providers work.
async fn doctor(binary: &Path) -> Value {
    let scratch = Scratch::default();
    let mut command = Command::new(binary);
    command.args(["doctor", "--json"]).env_clear().env("HOME", scratch.path("../home"));
    let inherited = ["PATH", "LLVM_PROFILE_FILE"].map(|name| Some((name, env::var_os(name)?)));
    command.envs(inherited.into_iter().flatten());
    command.current_dir(scratch.workspace()).stdin(Stdio::null()).kill_on_drop(true);
    let output = awaiting("lictor doctor", command.output()).await.expect("the binary runs");
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("doctor gave {output:?}"))
}

fn is_on_path(program: &str) -> bool {
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).any(|directory| directory.join(program).is_file())
}
