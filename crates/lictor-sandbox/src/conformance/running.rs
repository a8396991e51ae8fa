//! Starting and ending, which every provider owes.

use std::io::ErrorKind;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::stage::{Checked, Stage, ensure, finish};
use crate::{Error, GivenFile, Signal, Status, Stdio, Stream};

pub(super) async fn streams(stage: &Stage<'_>) -> Checked {
    let mut spec = stage.script(r#"read line; echo "$line $1"; echo trouble >/dev/stderr; exit 7"#);
    spec.args.extend(["name".into(), "two words".into()]);
    spec.stdio = Stdio::Streams { stdin: Stream::Pipe, stdout: Stream::Pipe, stderr: Stream::Pipe };
    let mut child = stage.provider.spawn(spec).await?;
    child.stdin.take().ok_or("no input pipe")?.write_all(b"input\n").await?;
    let ran = finish(child).await?;
    let seen = (ran.exit.status, ran.stdout.as_str(), ran.stderr.as_str());
    ensure(seen == (Status::Code(7), "input two words\n", "trouble\n"), &ran)
}

pub(super) async fn environment(stage: &Stage<'_>) -> Checked {
    let script = r#"set -e; read given <"$GIVEN"; test "$given" = content
        for place in "$HOME" "$TMPDIR"; do test ! -e "$place/mark"; echo >"$place/mark"; done
        export -p"#;
    let expected = ["LAUNCHER", "GIVEN", "HOME", "TMPDIR", "PWD", "OLDPWD", "SHLVL", "_"];
    for _run in 0..2 {
        let mut spec = stage.script(script);
        let variables = vec!["GIVEN".into()];
        spec.files.push(GivenFile {
            name: "given".into(),
            content: b"content\n".into(),
            variables,
        });
        let ran = stage.run(spec).await?;
        let names =
            ran.stdout.lines().filter_map(|line| line.strip_prefix("export ")?.split('=').next());
        let strays: Vec<_> = names.filter(|name| !expected.contains(name)).collect();
        ensure(ran.exit.success() && strays.is_empty(), (ran.exit, &ran.stderr, strays))?;
    }
    Ok(())
}

pub(super) async fn not_started(stage: &Stage<'_>) -> Checked {
    for (name, kind) in
        [("work/none", ErrorKind::NotFound), ("work/file", ErrorKind::PermissionDenied)]
    {
        let mut spec = stage.script("");
        spec.program = stage.path(name);
        let result = stage.provider.spawn(spec).await;
        ensure(
            matches!(&result, Err(Error::Start { source, .. }) if source.kind() == kind),
            &result,
        )?;
    }
    let ran = stage.run(stage.script("exit 127")).await?;
    ensure(ran.exit.status == Status::Code(127), ran)
}

pub(super) async fn signal(stage: &Stage<'_>) -> Checked {
    let child = stage.ready(stage.script("errand detach & wait")).await?;
    child.signal(Signal::USR1);
    let ran = finish(child).await?;
    ensure(ran.exit.status == Status::Signal(libc::SIGUSR1) && !ran.exit.cancelled, ran)
}

pub(super) async fn cancel(stage: &Stage<'_>) -> Checked {
    let mut spec = stage.script("(trap 'echo told; exit' TERM; errand detach & wait) & wait");
    spec.limits.grace = Duration::from_secs(600);
    let child = stage.ready(spec).await?;
    child.cancel();
    let ran = finish(child).await?;
    let by_term = ran.exit.status == Status::Signal(libc::SIGTERM);
    ensure(ran.exit.cancelled && by_term && ran.stdout == "told\n", ran)
}

pub(super) async fn cancel_ignored(stage: &Stage<'_>) -> Checked {
    let mut spec = stage.script("trap '' TERM; errand detach & wait");
    spec.limits.grace = Duration::from_millis(100);
    let child = stage.ready(spec).await?;
    child.cancel();
    let ran = finish(child).await?;
    ensure(ran.exit.cancelled && !ran.exit.success(), ran)
}

pub(super) async fn dropped(stage: &Stage<'_>) -> Checked {
    let mut child = stage.ready(stage.script("trap '' TERM; errand detach & wait")).await?;
    let mut output = child.stdout.take().ok_or("no output pipe")?;
    drop(child);
    output.read_to_end(&mut Vec::new()).await?;
    Ok(())
}

pub(super) async fn detached(stage: &Stage<'_>) -> Checked {
    let mut spec = stage.script("(trap '' TERM; errand detach &); read line; exit 0");
    spec.stdio = Stdio::Streams { stdin: Stream::Pipe, stdout: Stream::Pipe, stderr: Stream::Pipe };
    let mut child = stage.ready(spec).await?;
    child.stdin = None;
    let ran = finish(child).await?;
    ensure(ran.exit.success(), ran)
}
