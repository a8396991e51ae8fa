//! An operator's own program, and a command's way out.

use futures_util::FutureExt;
use lictor_process::{Command, Ended, Extras, Launch, Passage, Wish, launch};
use lictor_sandbox::{Bubblewrap, Choice, GivenFile, Provider, Stdio, Stream};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tower::ServiceExt;

use crate::{Site, policy};

/// These need a launcher, and no confinement.
fn site() -> Site {
    let mut site = Site::new();
    site.settings.provider = Choice::Directory;
    site
}

fn piped(line: &str) -> Launch {
    let stdio = Stdio::Streams { stdin: Stream::Pipe, stdout: Stream::Pipe, stderr: Stream::Null };
    Launch::new(["sh", "-c", line].map(Into::into).into(), stdio)
}

#[tokio::test]
async fn an_operators_program_needs_no_rule_and_is_journaled() {
    let site = site();
    let (kernel, _, commands) = site.start(policy(&["allow fs:* **", "deny fs:* .env"])).await;
    let mut wanted = piped("cat - \"$CA\"; echo \"$NAME\"; exit 4");
    wanted.extras.env.insert("NAME".into(), "c".into());
    let (name, content, variables) = ("ca.pem".into(), b"b".into(), vec!["CA".into()]);
    wanted.extras.files.push(GivenFile { name, content, variables });
    let mut running = launch(commands.clone(), wanted).await.unwrap();
    running.stdin.take().unwrap().write_all(b"a").await.unwrap();
    let mut printed = String::new();
    running.stdout.take().unwrap().read_to_string(&mut printed).await.unwrap();
    assert_eq!((&*printed, running.wait().await.unwrap().exit_code), ("abc\n", 4));
    assert!(running.warnings[0].contains(".env"));

    let journal = kernel.desk().journal(0).await.unwrap();
    let id = running.call_id.to_string();
    let own = Vec::from_iter(journal.iter().filter(|record| record.contains(&id)));
    assert!(matches!(own[..], [opened, _] if opened.contains("host-operator")), "{own:?}");
    let refused = commands.oneshot(Command::new(Wish::argv(["true"]))).await.unwrap_err();
    assert_eq!(refused.refusal().unwrap().code.as_str(), "permission_required");
}

#[tokio::test]
async fn an_operators_program_that_is_missing_fails() {
    let site = site();
    let (_kernel, _, commands) = site.start(policy(&[])).await;
    let mut wanted = piped("");
    wanted.argv = vec!["no-such".into()];
    let error = launch(commands, wanted).await.err().unwrap();
    assert!(error.to_string().contains("not_found"), "{error}");
}

#[tokio::test]
async fn an_operators_program_ends_when_the_settings_show_it_less() {
    let site = site().with_bin();
    let (_kernel, sandbox, commands) = site.start(policy(&["allow fs:read **"])).await;
    let running = launch(commands, piped("cat")).await.unwrap();
    let mut settings = site.settings.clone();
    settings.read.clear();
    sandbox.configure(settings);
    assert_eq!(running.wait().await.unwrap().ended_by, Some(Ended::Withdrawal));
}

#[tokio::test]
async fn a_command_reaches_the_way_out_that_it_is_given() {
    let site = Site::new();
    if Bubblewrap.probe().await.is_err() || !std::path::Path::new("/bin/bash").exists() {
        assert!(std::env::var("CI").as_deref() != Ok("true"), "it needs bubblewrap and bash");
        return eprintln!("skipped a_command_reaches_the_way_out_that_it_is_given");
    }
    let (_kernel, sandbox, commands) = site.start(policy(&["allow proc:spawn **"])).await;
    sandbox.set_way_out(|call| {
        let agent = call.caller().agent().to_owned();
        let env = [("PORT".into(), "3128".into())].into();
        let serve = |listeners: Vec<tokio::net::TcpListener>| async move {
            let (mut stream, _) = listeners[0].accept().await.unwrap();
            stream.write_all(agent.as_bytes()).await.unwrap();
        };
        let extras = Extras { env, ports: vec![3128], ..Extras::default() };
        Some(Passage { extras, serve: Box::new(|listeners| serve(listeners).boxed()) })
    });
    let wish = Wish::argv(["bash", "-c", "cat </dev/tcp/127.0.0.1/$PORT"]);
    assert_eq!(commands.oneshot(Command::new(wish)).await.unwrap().stdout, "coder");
}
