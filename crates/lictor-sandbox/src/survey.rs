//! What this machine offers.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::{Bubblewrap, Claims, Directory, Landlock, Provider, Unavailable, launcher};

/// The facts that decide which providers work here.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Survey {
    /// The kernel's name and release.
    pub kernel: String,
    /// The version of Landlock, if the kernel has it switched on.
    pub landlock_abi: Option<u32>,
    /// Whether the kernel has seccomp filters.
    pub seccomp: bool,
    /// Whether this user can make a user namespace: tried by bubblewrap, or else read from the
    /// kernel's settings.
    pub user_namespaces: bool,
    /// Whether AppArmor keeps user namespaces for programs that have a profile.
    pub apparmor_restricts_user_namespaces: bool,
    /// Where `bwrap` is.
    pub bwrap_path: Option<PathBuf>,
    /// Its version.
    pub bwrap_version: Option<String>,
    /// Each built-in provider.
    pub providers: Vec<Offer>,
}

/// One provider on this machine: its claims, or why it has none.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Offer {
    /// The provider's name.
    pub name: String,
    /// What it enforces, if it works.
    pub claims: Option<Claims>,
    /// The cause and the remedy, if it does not.
    pub unavailable: Option<Unavailable>,
}

/// Probes every built-in provider.
pub async fn survey() -> Survey {
    let mut providers = Vec::new();
    for provider in [&Bubblewrap as &dyn Provider, &Landlock, &Directory] {
        let probed = provider.probe().await;
        let claims = probed.as_ref().ok().copied();
        providers.push(Offer { name: provider.name().into(), claims, unavailable: probed.err() });
    }
    let uname = rustix::system::uname();
    let bwrap_path = Bubblewrap::program();
    Survey {
        kernel: [uname.sysname(), uname.release()].map(|part| part.to_string_lossy()).join(" "),
        landlock_abi: Some(launcher::landlock_abi()).filter(|abi| *abi > 0),
        seccomp: setting("kernel/seccomp/actions_avail").is_some(),
        user_namespaces: match bwrap_path {
            Some(_) => Bubblewrap.probe().await.is_ok(),
            None => cfg!(target_os = "linux") && namespace_obstacle().is_none(),
        },
        apparmor_restricts_user_namespaces: apparmor_restricts(),
        bwrap_version: match &bwrap_path {
            Some(path) => version(path).await,
            None => None,
        },
        bwrap_path,
        providers,
    }
}

/// The remedy for a setting of the kernel that keeps this user from making a user namespace.
pub(crate) fn namespace_obstacle() -> Option<&'static str> {
    let ordinary = !rustix::process::geteuid().is_root();
    if setting("user/max_user_namespaces").is_none_or(|most| most == "0") {
        Some("allow user namespaces with `sysctl user.max_user_namespaces=15000`")
    } else if ordinary && setting("kernel/unprivileged_userns_clone").is_some_and(|on| on == "0") {
        Some("allow user namespaces with `sysctl kernel.unprivileged_userns_clone=1`")
    } else if ordinary && apparmor_restricts() {
        Some("give bwrap an AppArmor profile that allows `userns`, such as bwrap-userns-restrict")
    } else {
        None
    }
}

fn apparmor_restricts() -> bool {
    setting("kernel/apparmor_restrict_unprivileged_userns").is_some_and(|on| on == "1")
}

fn setting(name: &str) -> Option<String> {
    Some(std::fs::read_to_string(Path::new("/proc/sys").join(name)).ok()?.trim().to_owned())
}

async fn version(bwrap: &Path) -> Option<String> {
    let mut command = tokio::process::Command::new(bwrap);
    let asked = command.arg("--version").env_clear().kill_on_drop(true).output();
    let output = tokio::time::timeout(crate::supervised::PATIENCE, asked).await.ok()?.ok()?;
    String::from_utf8_lossy(&output.stdout).split_whitespace().nth(1).map(str::to_owned)
}
