//! A secret goes where it is bound, and nowhere else.

use lictor_http::{Client, Credential};
use lictor_layers::Secret;
use tower::ServiceExt;

use crate::host::*;
use crate::mock::{Mock, reply};

async fn host_with(secret: Secret, mock: &Mock) -> Host {
    let credential = Credential::builder("key", secret, [mock.url("/api/**")]);
    let credential = credential.header("X-Api-Key").format("key={secret}").build().unwrap();
    Host::new([allow_loopback()], Client::builder().credential(credential)).await
}

fn keys(mock: &Mock) -> Vec<String> {
    let key = |seen: &crate::mock::Seen| {
        let lines = seen.headers().get_all("x-api-key").iter().map(|line| line.to_str().unwrap());
        Vec::from_iter(lines).join("|")
    };
    mock.seen().iter().map(key).collect()
}

#[tokio::test]
async fn it_is_added_only_where_it_is_bound() {
    let (bound, other) = (Mock::ok().await, Mock::ok().await);
    let host = host_with(Secret::value(SECRET), &bound).await;

    host.send(request("GET", &bound.url("/api/a"), &[("x-api-key", "placeholder")], ()))
        .await
        .unwrap();
    for url in [bound.url("/public"), bound.url("/api/..%2Fpublic"), other.url("/api/a")] {
        host.get(&url).await.unwrap();
    }
    host.client.clone().oneshot(request("GET", &bound.url("/api/a"), &[], ())).await.unwrap();

    assert_eq!(keys(&bound), [&format!("key={SECRET}"), "", "", ""]);
    assert_eq!(keys(&other), [""]);
    assert!(!host.journal_text().await.contains(SECRET));
}

#[tokio::test]
async fn a_rotated_file_is_picked_up_and_a_missing_one_sends_nothing() {
    let (mock, dir) = (Mock::ok().await, tempfile::tempdir().unwrap());
    let file = dir.path().join("key");
    let host = host_with(Secret::file(&file), &mock).await;
    let post = || host.send(request("POST", &mock.url("/api"), &[], ()));

    assert_eq!(ending(post().await), "credential_unavailable");
    std::fs::write(&file, "two\nlines-of-secret").unwrap();
    assert_eq!(ending(post().await), "credential_unavailable");
    for value in ["first-value", "second-value"] {
        std::fs::write(&file, format!("{value}\n")).unwrap();
        post().await.unwrap();
    }
    assert_eq!(keys(&mock), ["key=first-value", "key=second-value"]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_rejected_secret_is_fetched_afresh() {
    let status = |seen: &crate::mock::Seen| if seen.uri() == "/api/expired" { 401 } else { 200 };
    let mock = Mock::new(move |seen| reply(status(seen), &[], ())).await;
    let file = tempfile::NamedTempFile::new().unwrap();
    let host = host_with(Secret::command("cat", [file.path().to_str().unwrap()]), &mock).await;

    std::fs::write(&file, "first-value").unwrap();
    host.get(&mock.url("/api")).await.unwrap();
    std::fs::write(&file, "second-value").unwrap();
    host.get(&mock.url("/api/expired")).await.unwrap();
    host.get(&mock.url("/api")).await.unwrap();
    assert_eq!(keys(&mock), ["key=first-value", "key=first-value", "key=second-value"]);
}

#[test]
fn a_mistake_names_its_field_and_its_fix() {
    let good = "https://api.example.com/**";
    let bound = |patterns: &[&str]| {
        Credential::builder("shop", Secret::value(SECRET), patterns.iter().copied())
    };
    for (builder, field, item, fix) in [
        (bound(&[]), "for", None, "list the URLs"),
        (bound(&[good, "http://example.com/**"]), "for", Some(1), "allow_cleartext"),
        (bound(&["**"]), "for", Some(0), "name the host"),
        (bound(&["https://*/v1/**"]), "for", Some(0), "name the host"),
        (bound(&["example.com"]), "for", Some(0), "https://"),
        (bound(&[good]).header("Host"), "header", None, "X-Api-Key"),
        (bound(&[good]).header("Proxy-Authorization"), "header", None, "X-Api-Key"),
        (bound(&[good]).header(format!("Key: {SECRET}")), "header", None, "without a colon"),
        (bound(&[good]).format(format!("Bearer {SECRET}")), "format", None, "{secret}"),
        (bound(&[good]).format("{secret}\nX: y"), "format", None, "line break"),
    ] {
        let error = builder.build().unwrap_err();
        assert_eq!((error.field, error.item), (field, item), "{error}");
        assert!(error.message.contains(fix) && !error.message.contains(SECRET), "{error}");
    }
    assert!(bound(&["http://localhost:8080", "http://127.0.0.1:*"]).build().is_ok());
    let cleartext = bound(&["http://example.com"]).allow_cleartext(true).build().unwrap();
    assert!(!format!("{cleartext:?}").contains(SECRET));
}
