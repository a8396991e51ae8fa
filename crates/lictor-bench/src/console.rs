//! How fast the console's pages answer over a long journal.
#![allow(clippy::disallowed_methods, reason = "it reads the person's token")]

use std::path::Path;
use std::time::Instant;

use http::header::{COOKIE, SET_COOKIE};
use http::{Request, Response};
use hyper::body::Incoming;
use lictor::BoxError;

use crate::served::{self, Connection, Served, whole};
use crate::{Effort, median, millis};

/// `config` is that of a store from [`fill`](crate::journal::fill).
pub(crate) async fn report(effort: Effort, config: &Path) -> Result<(), BoxError> {
    let started = Instant::now();
    let host = Served::start(config)?;
    println!("\nThe host starts on it in {:.0} ms", millis(started));
    let mut connection = Connection::to(host.address).await?;
    let session = sign_in(&mut connection, &host, config).await?;
    let mut page = async |path: &str| {
        let head = Request::get(format!("/console{path}")).header(COOKIE, &session);
        let response = connection.send(head, whole("")).await?;
        if response.status() != 200 {
            return Err(format!("{path} answered {}", response.status()).into());
        }
        served::text(response).await
    };
    let call = format!("/calls/{}", between(&page("/journal").await?, "/console/calls/")?);
    println!("\n| Console page | Time |\n|---|---|");
    for (name, path) in
        [("Inbox", ""), ("A call", &call), ("Journal", "/journal"), ("Budgets", "/budgets")]
    {
        let mut times = Vec::new();
        for _ in 0..effort.samples / 5 {
            let started = Instant::now();
            page(path).await?;
            times.push(millis(started));
        }
        println!("| {name} | {:.1} ms |", median(times));
    }
    Ok(())
}

/// Gives the session's cookie.
async fn sign_in(
    connection: &mut Connection,
    host: &Served,
    config: &Path,
) -> Result<String, BoxError> {
    let token = std::fs::read_to_string(config.with_file_name("state/tokens/person-ops.token"))?;
    let form = connection.send(Request::get("/console/sign-in"), whole("")).await?;
    let head = Request::post("/console/sign-in")
        .header(COOKIE, cookie(&form)?)
        .header("origin", format!("http://{}", host.address))
        .header("content-type", "application/x-www-form-urlencoded");
    let form = served::text(form).await?;
    let fields =
        format!("csrf={}&token={}", between(&form, "name=\"csrf\" value=\"")?, token.trim());
    cookie(&connection.send(head, whole(&fields)).await?)
}

fn cookie(response: &Response<Incoming>) -> Result<String, BoxError> {
    let set = response.headers().get(SET_COOKIE).ok_or("no cookie was set")?.to_str()?;
    Ok(set.split(';').next().unwrap_or_default().to_owned())
}

/// The rest of the attribute in which `start` first stands.
fn between<'a>(page: &'a str, start: &str) -> Result<&'a str, BoxError> {
    let rest = page.split_once(start).ok_or_else(|| format!("the page has no {start}"))?.1;
    Ok(rest.split('"').next().unwrap_or_default())
}
