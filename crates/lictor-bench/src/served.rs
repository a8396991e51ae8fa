//! The `lictor` of the same build, serving, and a plain client for it.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "it runs the command")]

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use bytes::Bytes;
use http::{Request, Response, request};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper_util::rt::TokioIo;
use lictor::BoxError;
use tempfile::TempDir;
use tokio::net::TcpStream;

pub(crate) const TOKEN: &str = "a-made-up-token-for-the-agent-called-coder";
const COMMON: &str = r#"store.dir = "state"
workspace.root = "workspace"
agents.coder.token = { env = "TOKEN" }
"#;

pub(crate) type Body = BoxBody<Bytes, std::convert::Infallible>;

/// The `lictor` command of the same build.
pub(crate) fn binary() -> Result<PathBuf, BoxError> {
    let path = std::env::current_exe()?.with_file_name("lictor");
    let absent = format!("{} is missing; build with --workspace --bins", path.display());
    if path.is_file() { Ok(path) } else { Err(absent.into()) }
}

/// A folder with an empty workspace, and a configuration of the agent `coder` and `settings`.
pub(crate) fn site(settings: &str) -> Result<(TempDir, PathBuf), BoxError> {
    let dir = tempfile::tempdir_in(std::env::current_dir()?)?;
    let config = dir.path().join("lictor.toml");
    std::fs::create_dir(dir.path().join("workspace"))?;
    std::fs::write(&config, format!("{COMMON}{settings}"))?;
    Ok((dir, config))
}

/// The command, with this configuration and the variables that it may name.
pub(crate) fn lictor(config: &Path) -> Result<Command, BoxError> {
    let mut command = Command::new(binary()?);
    command.env("TOKEN", TOKEN).env("SECRET", "a-made-up-secret-to-add-and-scrub");
    command
        .env("LICTOR_TELEMETRY__LOG_LEVEL", "error")
        .arg("--config")
        .arg(config)
        .stdin(Stdio::null());
    Ok(command)
}

/// A running host. Dropping it kills it.
pub(crate) struct Served {
    child: Child,
    pub(crate) address: SocketAddr,
    pub(crate) proxy: Option<SocketAddr>,
}

impl Served {
    pub(crate) fn start(config: &Path) -> Result<Self, BoxError> {
        let (mut command, log) = (lictor(config)?, config.with_file_name("host.log"));
        command.args(["serve", "--listen", "127.0.0.1:0"]).stderr(File::create(&log)?);
        let child = command.stdout(Stdio::piped()).spawn()?;
        let mut served = Self { child, address: ([127, 0, 0, 1], 0).into(), proxy: None };
        for line in BufReader::new(served.child.stdout.take().ok_or("no output")?).lines() {
            match line?.split_once(" on http://") {
                Some(("proxy", address)) => served.proxy = Some(address.parse()?),
                Some((_, address)) => {
                    served.address = address.parse()?;
                    return Ok(served);
                }
                None => {}
            }
        }
        Err(format!("the host did not start: {}", std::fs::read_to_string(log)?).into())
    }

    /// Its peak resident memory so far, in KiB.
    pub(crate) fn peak_memory(&self) -> Option<u64> {
        peak_memory(self.child.id())
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        drop(self.child.kill().and_then(|()| self.child.wait()));
    }
}

pub(crate) fn peak_memory(process: u32) -> Option<u64> {
    let text = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    text.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()
}

/// One HTTP/1.1 connection, kept alive.
pub(crate) struct Connection(SendRequest<Body>, SocketAddr);

impl Connection {
    pub(crate) async fn to(address: SocketAddr) -> Result<Self, BoxError> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        let (sender, connection) = handshake(TokioIo::new(stream)).await?;
        tokio::spawn(connection);
        Ok(Self(sender, address))
    }

    /// Fails on any error status, so that a refusal is never timed as work.
    pub(crate) async fn send(
        &mut self,
        head: request::Builder,
        body: Body,
    ) -> Result<Response<Incoming>, BoxError> {
        let host = head
            .uri_ref()
            .and_then(http::Uri::authority)
            .map_or(self.1.to_string(), ToString::to_string);
        self.0.ready().await?;
        let response = self.0.send_request(head.header("host", host).body(body)?).await?;
        if response.status().as_u16() >= 400 {
            return Err(format!("{}: {}", response.status(), text(response).await?).into());
        }
        Ok(response)
    }

    /// Posts JSON as the agent.
    pub(crate) async fn post(
        &mut self,
        path: &str,
        json: &str,
    ) -> Result<Response<Incoming>, BoxError> {
        let head = Request::post(path).header("authorization", format!("Bearer {TOKEN}"));
        self.send(head.header("content-type", "application/json"), whole(json)).await
    }
}

pub(crate) fn whole(text: &str) -> Body {
    Full::from(text.to_owned()).boxed()
}

pub(crate) async fn text(response: Response<Incoming>) -> Result<String, BoxError> {
    Ok(String::from_utf8(response.into_body().collect().await?.to_bytes().into())?)
}
