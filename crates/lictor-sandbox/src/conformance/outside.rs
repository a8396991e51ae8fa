//! The claims `network` and `other_processes`.

use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::{UnixDatagram, UnixListener};
use std::time::Duration;

use tokio::io::AsyncReadExt;

use super::stage::{Checked, Stage, ensure, finish};
use crate::{Directory, Error, Provider, launcher};

pub(super) async fn ports(stage: &Stage<'_>) -> Checked {
    let free = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
    let mut spec = stage.script(&format!("errand tcp localhost:{free}"));
    spec.ports = vec![free];
    if let Err(Error::Unavailable(_)) = stage.provider.check(&spec).await {
        let result = stage.provider.spawn(spec).await;
        return ensure(matches!(result, Err(Error::Unavailable(_))), &result);
    }
    let mut child = stage.provider.spawn(spec).await?;
    let listener = child.listeners.pop().ok_or("no listener")?;
    let ran = finish(child).await?;
    ensure(ran.exit.success(), ran)?;
    let mut heard = String::new();
    listener.accept().await?.0.read_to_string(&mut heard).await?;
    ensure(heard == "hello", &heard)
}

pub(super) async fn internet(stage: &Stage<'_>) -> Checked {
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0")?, UdpSocket::bind("127.0.0.1:0")?);
    only_unconfined(stage, &format!("errand tcp {}", tcp.local_addr()?)).await?;

    // A datagram that goes nowhere is still sent, so the listener is the witness.
    let script = format!("errand udp {}", udp.local_addr()?);
    stage.run(stage.script(&script)).await?;
    udp.set_nonblocking(true)?;
    ensure(udp.recv(&mut [0; 8]).is_err(), "a datagram arrived")?;
    finish(Directory.spawn(stage.script(&script)).await?).await?;
    tokio::net::UdpSocket::from_std(udp)?.recv(&mut [0; 8]).await?;
    Ok(())
}

pub(super) async fn unix_sockets(stage: &Stage<'_>) -> Checked {
    let _in_shelf = UnixListener::bind(stage.path("shelf/socket"))?;
    let _in_work = UnixListener::bind(stage.path("work/socket"))?;
    let _datagrams = UnixDatagram::bind(stage.path("work/datagrams"))?;
    for script in ["errand unix ../shelf/socket", "errand unix socket", "errand datagram datagrams"]
    {
        only_unconfined(stage, script).await?;
    }
    #[cfg(target_os = "linux")]
    {
        use std::os::linux::net::SocketAddrExt;
        let name = stage.path("abstract").display().to_string();
        let address = std::os::unix::net::SocketAddr::from_abstract_name(&name)?;
        let _listener = UnixListener::bind_addr(&address)?;
        only_unconfined(stage, &format!("errand abstract '{name}'")).await?;
    }
    stage.twins(&[], &["errand pair"], &[]).await
}

pub(super) async fn bystander(stage: &Stage<'_>) -> Checked {
    let mut command = tokio::process::Command::new(launcher::program()?);
    let bystander =
        command.args([launcher::ARGUMENT, "linger"]).env_clear().kill_on_drop(true).spawn()?;
    let pid = bystander.id().ok_or("the bystander ended")?;
    // In a namespace the same number may be one of the program's own, which tells nothing.
    let foreign = format!("test $$ != {pid} && test $PPID != {pid}");
    only_unconfined(stage, &format!("{foreign} && kill -0 {pid}")).await?;
    for file in ["environ", "cmdline"].into_iter().filter(|_| cfg!(target_os = "linux")) {
        only_unconfined(stage, &format!("{foreign} && true </proc/{pid}/{file}")).await?;
    }
    stage.twins(&[], &["errand linger & kill $!"], &[]).await
}

pub(super) async fn supervisor(stage: &Stage<'_>) -> Checked {
    // A parent that shows as 0 is out of sight, and to `kill` 0 would mean the script's own group.
    let script = "test $PPID = 0 || { kill -STOP $PPID; kill -KILL $PPID; }; errand detach & wait";
    let mut spec = stage.script(script);
    spec.limits.grace = Duration::from_millis(100);
    let child = stage.ready(spec).await?;
    child.cancel();
    let ran = finish(child).await?;
    ensure(ran.exit.cancelled, ran)?;
    stage.twins(&[], &[], &["true </proc/$PPID/mem", "true </proc/$PPID/environ"]).await
}

/// The script must fail under the provider, and succeed with no confinement.
async fn only_unconfined(stage: &Stage<'_>, script: &str) -> Checked {
    stage.twins(&[], &[], &[script]).await?;
    let twin = finish(Directory.spawn(stage.script(script)).await?).await?;
    ensure(twin.exit.success(), ("unconfined", script, twin))
}
