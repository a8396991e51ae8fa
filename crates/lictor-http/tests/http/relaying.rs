//! What a proxy asks of the client: no lookup for a refused `CONNECT`, and the company proxy.

use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use http::uri::Scheme;
use lictor_core::{RefusalCode, Secrets};
use lictor_http::{Client, ClientBuilder, CompanyProxy, Connected, Relay};
use lictor_layers::Secret;
use lictor_policy::{Caller, Rule};
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional, duplex};
use tokio::net::TcpStream;

use crate::host::{Host, ending, refusal, request, text};
use crate::mock::{Mock, certificate, reply};

/// `corp:hunter2-made-up`.
const SIGNED_IN: &str = "Basic Y29ycDpodW50ZXIyLW1hZGUtdXA=";

type Lines = Arc<Mutex<Vec<String>>>;

/// Only `inside.test` has an address, and that is loopback, so nothing else can be dialled.
fn client() -> (ClientBuilder, Lines) {
    let asked = Lines::default();
    let noted = Arc::clone(&asked);
    let resolver = move |name: String| {
        noted.lock().unwrap().push(name.clone());
        async move {
            Ok(Vec::from_iter((name == "inside.test").then_some(IpAddr::from([127, 0, 0, 1]))))
        }
    };
    (Client::builder().resolver(resolver), asked)
}

fn through(proxy: &Mock, no_proxy: &[&str]) -> ClientBuilder {
    let no_proxy = Vec::from_iter(no_proxy.iter().map(ToString::to_string));
    let proxy = CompanyProxy::new(&proxy.url("/"), &no_proxy).unwrap();
    client().0.proxy(proxy.credentials(Secret::value("corp:hunter2-made-up")), &Secrets::new())
}

/// Takes every `CONNECT` to `far`, whatever it names, and keeps its head.
async fn tunnelling_to(far: &Mock) -> (Mock, Lines) {
    let (heads, far) = (Lines::default(), far.address);
    let noted = Arc::clone(&heads);
    let proxy = Mock::raw(move |mut tcp, _| {
        let noted = Arc::clone(&noted);
        async move {
            let mut head = String::new();
            while !head.ends_with("\r\n\r\n") {
                head.push(tcp.read_u8().await.unwrap().into());
            }
            noted.lock().unwrap().push(head);
            tcp.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
            drop(copy_bidirectional(&mut tcp, &mut TcpStream::connect(far).await.unwrap()).await);
        }
    });
    (proxy.await, heads)
}

fn anywhere(action: &str) -> Rule {
    Rule::allow(action.replace([':', '*'], "x")).actions([action]).resources(["**"])
}

fn relay(host: &Host) -> Relay {
    host.client.clone().guard_relay(&host.kernel, Duration::ZERO)
}

#[tokio::test]
async fn a_connect_looks_nothing_up_unless_it_is_a_permitted_tunnel() {
    let (client, asked) = client();
    let rules = [
        Rule::allow("shop").actions(["http:read"]).resources(["https://shop.test/a/**"]),
        Rule::ask("db").actions(["net:connect"]).resources(["db.test:5432"]),
    ];
    let host = Host::new(rules, client).await;
    let relay = relay(&host);
    let connect = |target| relay.connect(Caller::new("coder"), target);

    assert!(matches!(connect("SHOP.test.:443").await, Ok(Connected::Inspected(_))));
    assert_eq!(refusal(connect("data.other.test:443").await), RefusalCode::PermissionRequired);
    assert_eq!(refusal(connect("shop.test:22").await), RefusalCode::PermissionRequired);
    assert_eq!(ending(connect("db.test:5432").await), "pending_approval");
    for malformed in ["shop.test", "shop.test:0", "me@shop.test:443", "*.test:443", "/"] {
        assert_eq!(refusal(connect(malformed).await), RefusalCode::InvalidArguments, "{malformed}");
    }
    assert_eq!(*asked.lock().unwrap(), [""; 0]);
    let refused = host.records("refused").await;
    assert_eq!(refused.len(), 7);
    assert_eq!(refused[0]["payload"]["capabilities"][0]["resource"], "https://data.other.test/");
}

#[tokio::test]
async fn nothing_inside_a_connect_can_name_another_server() {
    let host = Host::new([anywhere("http:*")], client().0).await;
    let connected = relay(&host).connect(Caller::new("coder"), "shop.test:443").await;
    let Ok(Connected::Inspected(target)) = connected else { panic!("it is {connected:?}") };
    for (uri, named, server_name, is_taken) in [
        ("/a", "Shop.test", Some("shop.test"), true),
        ("https://shop.test/a", "shop.test:443", None, true),
        ("/a", "shop.test", Some("bank.test"), false),
        ("/a", "shop.test:8443", None, false),
        ("/a", "me@shop.test", None, false),
        ("https://bank.test/a", "shop.test", None, false),
    ] {
        let inner = request("GET", uri, &[("host", named)], ());
        let url =
            target.url_of(&inner, &Scheme::HTTPS, server_name).ok().map(|url| url.to_string());
        assert_eq!(url.as_deref(), is_taken.then_some("https://shop.test:443/a"), "{uri} {named}");
    }
}

#[tokio::test]
async fn a_body_past_the_cap_is_too_large_only_if_a_smaller_one_could_be_sent() {
    let rule = Rule::ask("push").actions(["http:write"]).resources(["https://shop.test/push"]);
    let host = Host::new([rule], client().0).await;
    let post = |url| host.send(request("POST", url, &[], vec![0; 17 << 20]));
    assert_eq!(refusal(post("https://shop.test/push").await), RefusalCode::TooLarge);
    assert_eq!(refusal(post("https://shop.test/other").await), RefusalCode::PermissionRequired);
}

#[tokio::test]
async fn a_tunnel_to_a_name_with_a_private_address_needs_a_rule_that_says_so() {
    let db = Mock::ok().await;
    let target = format!("inside.test:{}", db.address.port());
    let host = Host::new([anywhere("net:connect")], client().0).await;
    let refused = relay(&host).connect(Caller::new("coder"), &target).await;
    assert_eq!(refusal(refused), RefusalCode::PermissionRequired);

    let host = Host::new([anywhere("net:connect").private_network(true)], client().0).await;
    assert!(tunnel_and_ask(&host, &target).await.ends_with("ok"));
    assert_eq!(db.connections(), 1);
}

async fn tunnel_and_ask(host: &Host, target: &str) -> String {
    let connected = relay(host).connect(Caller::new("coder"), target).await.unwrap();
    let Connected::Tunnel(channel) = connected else { panic!("it is inspected") };
    let (mut near, far) = duplex(1024);
    let joined = tokio::spawn(channel.join(far, Duration::from_mins(1)));
    near.write_all(b"GET / HTTP/1.0\r\n\r\n").await.unwrap();
    let mut answer = String::new();
    near.read_to_string(&mut answer).await.unwrap();
    drop(near);
    joined.await.unwrap();
    let closed = &host.closed(1).await[0];
    assert_eq!(closed["outcome"], "completed");
    assert_eq!(closed["payload"]["summary"]["received"], answer.len());
    answer
}

#[tokio::test]
async fn plain_requests_are_handed_to_the_company_proxy() {
    let proxy = Mock::ok().await;
    let host = Host::new([anywhere("http:*")], through(&proxy, &[])).await;
    assert_eq!(text(host.get("http://shop.test/a?b").await.unwrap()).await, "ok");
    let seen = proxy.seen().remove(0);
    assert_eq!(seen.uri(), "http://shop.test/a?b");
    assert_eq!(seen.headers()["proxy-authorization"], SIGNED_IN);
    // What this machine can still find out about a name counts.
    assert_eq!(refusal(host.get("http://inside.test/").await), RefusalCode::PermissionRequired);
}

#[tokio::test]
async fn https_and_tunnels_go_through_the_company_proxy_and_its_password_stops_there() {
    let (tls, pem) = certificate("h2");
    let shop = Mock::with_tls(Some(tls), |_| reply(200, &[], "ok")).await;
    let (proxy, heads) = tunnelling_to(&shop).await;
    let host = Host::new([anywhere("http:*")], through(&proxy, &[]).extra_ca(pem.as_bytes())).await;
    assert_eq!(text(host.get("https://shop.test/").await.unwrap()).await, "ok");
    let head = heads.lock().unwrap().remove(0);
    assert!(head.starts_with("CONNECT shop.test:443 ") && head.contains(SIGNED_IN), "{head}");
    assert!(!shop.seen()[0].headers().contains_key("proxy-authorization"));

    let (proxy, heads) = tunnelling_to(&Mock::ok().await).await;
    let host = Host::new([anywhere("net:connect")], through(&proxy, &[])).await;
    assert!(tunnel_and_ask(&host, "db.test:5432").await.ends_with("ok"));
    assert!(heads.lock().unwrap()[0].starts_with("CONNECT db.test:5432 "));
}

#[tokio::test]
async fn loopback_and_the_no_proxy_list_are_reached_directly() {
    let (proxy, near) = (Mock::ok().await, Mock::ok().await);
    let rule = anywhere("http:*").private_network(true);
    let host = Host::new([rule], through(&proxy, &[".test"])).await;
    host.get(&near.url("/")).await.unwrap();
    host.get(&format!("http://inside.test:{}/", near.address.port())).await.unwrap();
    assert_eq!((near.seen().len(), proxy.connections()), (2, 0));
}

#[tokio::test]
async fn a_company_proxy_that_rejects_the_password_is_a_failure_that_names_the_setting() {
    let proxy = Mock::new(|_| reply(407, &[], "")).await;
    let host = Host::new([anywhere("http:*")], through(&proxy, &[])).await;
    for url in ["http://shop.test/", "https://shop.test/"] {
        let error = host.get(url).await.unwrap_err().to_string();
        assert!(error.contains("connect_failed") && error.contains("proxy_credentials"), "{error}");
    }
}
