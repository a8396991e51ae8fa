//! How much memory a long body costs the egress proxy, each way.

use std::time::Instant;

use bytes::Bytes;
use futures_util::stream;
use http::{Request, Response};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Frame, Incoming};
use lictor::BoxError;

use crate::served::{self, Body, Connection, Served, TOKEN};
use crate::{Effort, far_end};

static PIECE: [u8; 1 << 16] = [b'x'; 1 << 16];

pub(crate) async fn report(effort: Effort) -> Result<(), BoxError> {
    let far = far_end::serve(answer).await?;
    let (_dir, config) = served::site(&format!(
        r#"proxy.listen = "127.0.0.1:0"
        credentials.far = {{ secret = {{ env = "SECRET" }}, for = ["http://{far}"] }}
        rules = [{{ id = "far", effect = "allow", actions = ["http:*"], resources = ["http://{far}"] }}]"#
    ))?;
    let host = Served::start(&config)?;
    let mut connection = Connection::to(host.proxy.ok_or("no proxy")?).await?;
    let mut transfer = async |up: usize, down: usize| {
        let head = Request::post(format!("http://{far}/{down}"));
        let head = head.header("proxy-authorization", format!("Bearer {TOKEN}"));
        let response = connection.send(head, filler(up)).await?;
        let is_whole =
            response.headers().get("x-received").is_some_and(|size| *size == up.to_string());
        match size_of(response.into_body()).await? == down && is_whole {
            true => Ok::<_, BoxError>(()),
            false => Err("a body did not arrive whole".into()),
        }
    };
    transfer(PIECE.len(), PIECE.len()).await?;

    let (before, size) = (host.peak_memory(), effort.streamed_mib << 20);
    println!(
        "\n| {} MiB through the proxy | MiB a second | Peak memory added |\n|---|---|---|",
        effort.streamed_mib
    );
    for (way, up, down) in [("down", 0, size), ("up", size, 0)] {
        let started = Instant::now();
        transfer(up, down).await?;
        let rate = effort.streamed_mib as f64 / started.elapsed().as_secs_f64();
        let added =
            host.peak_memory().zip(before).map(|(now, before)| (now - before) as f64 / 1024.0);
        println!(
            "| {way} | {rate:.0} | {} |",
            added.map_or("unknown".into(), |mib| format!("{mib:.1} MiB"))
        );
    }
    Ok(())
}

/// Counts the request's body, and sends as many bytes as its path says.
async fn answer(request: Request<Incoming>) -> Result<Response<Body>, BoxError> {
    let wanted = request.uri().path().trim_start_matches('/').parse()?;
    let received = size_of(request.into_body()).await?;
    Ok(Response::builder().header("x-received", received).body(filler(wanted))?)
}

fn filler(size: usize) -> Body {
    let pieces = (0..size / PIECE.len()).map(|_| Ok(Frame::data(Bytes::from_static(&PIECE))));
    BodyExt::boxed(StreamBody::new(stream::iter(pieces)))
}

async fn size_of(mut body: Incoming) -> Result<usize, BoxError> {
    let mut size = 0;
    while let Some(frame) = body.frame().await {
        size += frame?.data_ref().map_or(0, Bytes::len);
    }
    Ok(size)
}
