//! Pages of directories.

use lictor_fs::FileRequest;
use serde_json::json;

use crate::site::{Site, ask, column, deny};

#[tokio::test]
async fn entries_come_in_order_with_their_kinds() {
    let site = Site::with(&[("b", "four"), ("a/inner", ""), (".hidden", "")]);
    site.link("c", "a");
    let host = site.host([]).await;
    let entries = json!([
        {"name": ".hidden", "kind": "file", "size": 0},
        {"name": "a", "kind": "directory"},
        {"name": "b", "kind": "file", "size": 4},
        {"name": "c", "kind": "symlink"},
    ]);
    let whole = json!({"operation": "list", "entries": entries, "truncated": false, "next": null});
    assert_eq!(host.result(FileRequest::list(".")).await, whole);
    assert_eq!(host.listed("c").await, ["inner"]);
    assert_eq!(host.code(FileRequest::list("b")).await, "not_a_directory");
    assert_eq!(host.code(FileRequest::list("gone")).await, "not_found");
}

#[tokio::test]
async fn what_may_not_be_read_is_left_out() {
    let site =
        Site::with(&[("a", ""), ("key.pem", ""), ("vault/b", ""), ("asked", ""), ("../out", "")]);
    for (link, target) in
        [("to-a", "a"), ("to-key", "key.pem"), ("to-out", "../out"), ("to-no", "no")]
    {
        site.link(link, target);
    }
    site.link("link.pem", "a");
    let rules = [deny("fs:read", "*.pem"), deny("fs:read", "vault/**"), ask("fs:read", "asked")];
    assert_eq!(site.host(rules).await.listed(".").await, ["a", "to-a", "to-no"]);
}

#[tokio::test]
async fn pages_hold_each_readable_entry_once() {
    let site = Site::with(&[]);
    let names = Vec::from_iter((0..2000).map(|n| format!("{n:04}")));
    names.iter().for_each(|name| site.put(name, ""));
    site.put("0999.pem", "");
    site.put("last.pem", "");
    let host = site.host([deny("fs:read", "*.pem")]).await;
    let first = host.result(FileRequest::list(".")).await;
    let second = host.result(FileRequest::list_after(".", first["next"].as_str().unwrap())).await;
    assert_eq!([&first["truncated"], &second["truncated"]], [true, false]);
    assert_eq!([first, second].map(|page| column(&page["entries"], "name")).concat(), names);
}
