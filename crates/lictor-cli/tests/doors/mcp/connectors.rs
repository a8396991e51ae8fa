//! Connector addresses.

use serde_json::json;

use super::client::Client;
use super::site::{Site, token};

const CREATE: &str = "connectors create --agent coder --as ops";

fn secret(address: &str) -> &str {
    address.rsplit_once('/').unwrap().1
}

#[tokio::test]
async fn an_address_is_its_agent_until_another_process_replaces_or_revokes_it() {
    let site = Site::new("");
    let first = site.run(CREATE).await;
    assert!(first.starts_with("http://127.0.0.1:7420/mcp/"), "{first}");
    let host = site.serve().await;
    let at = |address: &str| Client::new(format!("{}/mcp/{}", host.base, secret(address)));
    let session = at(&first).in_session().await;
    let mut stream = session.listen().await;
    let refused = session.call("read_file", json!({"path": format!("closed/{}", secret(&first))}));
    assert_eq!(refused.await["structuredContent"]["rule"], "closed");

    let second = site.run(CREATE).await;
    assert_eq!(stream.next().await, None);
    assert_eq!([session.status().await, at(&second).status().await], [404, 200]);
    assert!(site.run("connectors").await.contains("coder"));
    site.run(&format!("connectors revoke --agent coder --as ops --url {}", host.base)).await;
    assert_eq!([at(&second).status().await, at("/unknown").status().await], [404, 404]);
    assert!(!site.run("connectors list --json").await.contains("coder"));
    host.stop().await;

    let journal = site.run("audit export --agent coder").await;
    assert_eq!(journal.matches("connector_created").count(), 2);
    assert_eq!(journal.matches("connector_revoked").count(), 2);
    assert!([first, second].iter().all(|address| !journal.contains(secret(address))));
}

#[tokio::test]
async fn no_log_has_the_address_or_a_token() {
    let site = Site::new("");
    let host = site.serve().await;
    let address = site.run(&format!("{CREATE} --url {}", host.base)).await;
    for client in [Client::new(address.clone()), host.client("coder")] {
        assert_eq!(client.status().await, 200);
        assert_eq!(client.in_session().await.status().await, 200);
    }
    host.stop().await;
    assert!(!site.log().contains(secret(&address)) && !site.log().contains(&token("coder")));
}

#[tokio::test]
async fn only_an_operator_manages_addresses_and_only_for_agents_that_exist() {
    let site = Site::new("");
    let host = site.serve().await;
    let routes = [("GET", ""), ("POST", "/coder"), ("POST", "/coder/revoke")];
    for (name, (method, path)) in
        ["coder", "sam"].iter().flat_map(|name| routes.map(|to| (name, to)))
    {
        let client = Client::new(format!("{}/v1/connectors{path}", host.base));
        let client = client.with("authorization", &format!("Bearer {}", token(name)));
        assert_eq!(client.http(method, String::new()).await.status, 403, "{name} {path}");
    }
    for words in ["create --agent nobody", "revoke --agent coder"] {
        let output = site.command(&format!("connectors {words} --as ops")).output().await.unwrap();
        assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
    }
}
