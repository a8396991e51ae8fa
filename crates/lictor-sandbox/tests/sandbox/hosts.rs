//! Hosts in trouble. Each is this binary again, with `ROLE` set.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio as Pipe;
use std::time::Duration;

use lictor_sandbox::{
    Access, Bubblewrap, Choice, Error, Provider, Spec, Stdio, Stream, select, survey,
};
use tokio::io::AsyncReadExt;
use tokio::process::Command;

use crate::site::{Site, output, toolchain};
use crate::{Ran, Sandbox};

const NOBODY: u32 = 65534;

pub(crate) async fn killed(sandbox: Sandbox) -> Ran {
    let mut command = Command::new(own());
    command.env("ROLE", "victim").env("PROVIDER", sandbox.name()).stdout(Pipe::piped());
    let mut host = command.kill_on_drop(true).spawn().unwrap();
    let mut held = host.stdout.take().unwrap();
    held.read_exact(&mut [0; 6]).await.unwrap();
    host.kill().await.unwrap();
    // Every process of the tree holds the pipe, and would for two minutes.
    let mut home = String::new();
    tokio::time::timeout(Duration::from_secs(60), held.read_to_string(&mut home))
        .await
        .unwrap()
        .unwrap();
    assert!(home.trim().ends_with("/home"), "{home}");
    for _ in 0..600 {
        if !Path::new(home.trim()).exists() {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    unreachable!("the scratch directory was left behind")
}

pub(crate) async fn replaced(sandbox: Sandbox) -> Ran {
    let site = Site::new();
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", r#"cp "$0" host && exec ./host 7<host"#])
        .arg(own())
        .current_dir(&site.root);
    succeeds(command.env("ROLE", "replaced").env("PROVIDER", sandbox.name()).env("KEY", "canary"))
        .await
}

pub(crate) async fn forgetful() -> Ran {
    succeeds(Command::new(own()).env("ROLE", "forgetful")).await
}

pub(crate) async fn without_namespaces() -> Ran {
    Bubblewrap.probe().await.map_err(|unavailable| unavailable.to_string())?;
    let mut command = Command::new(survey().await.bwrap_path.unwrap());
    command.args(["--unshare-user", "--disable-userns", "--dev-bind", "/", "/"]).arg(own());
    succeeds(command.env("ROLE", "without namespaces")).await
}

pub(crate) async fn as_ordinary_user() -> Ran {
    // This binary and the toolchain may be where only root can reach them.
    let site = Site::new();
    fs::set_permissions(&site.root, Permissions::from_mode(0o755)).unwrap();
    let script = r#"cp "$0" tests; mkdir -m 755 rust; cd rust; for part in bin lib; do
        cp -al "$1/$part" . 2>/dev/null || { rm -rf $part; cp -a "$1/$part" .; }; done"#;
    let mut copy = Command::new("/bin/sh");
    succeeds(copy.args(["-ec", script]).arg(own()).arg(toolchain()).current_dir(&site.root))
        .await?;
    let mut command = Command::new(site.root.join("tests"));
    command.uid(NOBODY).gid(NOBODY).current_dir("/").env_remove("TMPDIR");
    succeeds(command.env("TOOLCHAIN", site.root.join("rust"))).await
}

pub(crate) async fn play(role: &str) {
    let named = std::env::var("PROVIDER").unwrap_or("auto".into());
    let choice: Choice = serde_json::from_value(named.into()).unwrap();
    match role {
        "victim" => be_victim(choice).await,
        "replaced" => be_replaced(choice).await,
        "without namespaces" => be_without_namespaces().await,
        _ => {
            let refused =
                select(Choice::Directory, &Spec::new("/bin/sh", "/")).await.err().unwrap();
            assert!(refused.to_string().contains("enter_if_asked"), "{refused}");
        }
    }
}

async fn be_victim(choice: Choice) {
    let mut spec = Spec::new("/bin/sh", "/");
    let script = r#"trap '' TERM HUP; (sleep 120 &); printf 'ready\n%s\n' "$HOME"; sleep 120"#;
    spec.args = vec!["-c".into(), script.into()];
    spec.stdio =
        Stdio::Streams { stdin: Stream::Null, stdout: Stream::Inherit, stderr: Stream::Null };
    let provider = select(choice, &spec).await.unwrap();
    provider.spawn(spec).await.unwrap().wait().await.unwrap();
}

async fn be_replaced(choice: Choice) {
    fs::remove_file("host").unwrap();
    fs::write("host", "another version").unwrap();
    let mut spec = Spec::new("/bin/sh", "/");
    let script = r#"test ! -e /dev/fd/7 && test -e /dev/fd/1 && test -z "$KEY" &&
        ! grep -qs canary /proc/$PPID/environ /proc/$PPID/cmdline"#;
    spec.args = vec!["-c".into(), script.into()];
    let provider = select(choice, &spec).await.unwrap();
    assert!(provider.spawn(spec).await.unwrap().wait().await.unwrap().success());
}

async fn be_without_namespaces() {
    let site = Site::new();
    let secret = site.write("secret", "");
    assert!(!survey().await.user_namespaces);
    let chosen = select(Choice::Auto, &site.script("")).await;
    if lictor_sandbox::Landlock.probe().await.unwrap().other_processes {
        assert_eq!(chosen.unwrap().name(), "landlock");
        assert_eq!(output(&lictor_sandbox::Landlock, site.script("ls")).await, "secret\n");
    } else {
        assert!(matches!(chosen, Err(Error::Unavailable(_))));
    }
    let (mut hiding, mut connected) = (site.script(""), site.script(""));
    hiding.view.set(secret, Access::Hidden);
    connected.ports = vec![3128];
    for spec in [hiding, connected] {
        let refused = select(Choice::Auto, &spec).await.err();
        let has_remedy = matches!(&refused, Some(Error::Unavailable(why)) if why.remedy.contains("userns") || why.remedy.contains("user namespaces"));
        assert!(has_remedy, "{refused:?}");
    }
}

fn own() -> PathBuf {
    std::env::current_exe().unwrap()
}

async fn succeeds(command: &mut Command) -> Ran {
    let status = command.kill_on_drop(true).status().await.unwrap();
    assert!(status.success(), "{status}");
    Ok(())
}
