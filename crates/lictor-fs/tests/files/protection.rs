//! What no rule opens.

use std::fs;

use lictor_fs::FileRequest;

use crate::site::{Host, Site};

async fn assert_protected(host: &Host, requests: impl IntoIterator<Item = FileRequest>) {
    for request in requests {
        assert_eq!(host.code(request.clone()).await, "permission_denied", "{request:?}");
        assert_eq!(host.refusal(request).await.rule.unwrap(), "host-protection");
    }
}

#[tokio::test]
async fn a_protected_tree_is_closed_to_every_operation() {
    let site = Site::with(&[("var/state/db", "word"), ("var/state2", "word"), ("a", "x")]);
    site.link("var/alias", "state/db");
    site.link("var/state/out", "../../a");
    let host = Host::allowing_all(site.workspace().protect(site.at("var/state"))).await;
    let requests = [
        FileRequest::read("var/state/db"),
        FileRequest::read("var/state/gone"),
        FileRequest::read("var/state/out"),
        FileRequest::read("var/alias"),
        FileRequest::write("var/state/new/file", "x"),
        FileRequest::edit("var/alias", "word", "x"),
        FileRequest::list("var/state"),
        FileRequest::search("word", "var/state"),
        FileRequest::rename("var/state/db", "b"),
        FileRequest::rename("a", "var/state/a"),
        FileRequest::rename("var", "b"),
        FileRequest::delete("var/state"),
        FileRequest::delete("var"),
    ];
    assert_protected(&host, requests).await;
    assert_eq!(host.listed("var").await, ["state2"]);
    assert_eq!(host.found("word", ".").await, ["var/state2"]);
    assert_eq!(host.code(FileRequest::delete("var/alias")).await, "completed");
    assert_eq!(site.text("var/state/db"), "word");
}

#[tokio::test]
async fn protection_from_writes_leaves_reads_to_the_rules() {
    let site = Site::with(&[("bin/tool", "word")]);
    let host = Host::allowing_all(site.workspace().protect_from_writes("bin/tool")).await;
    let changes = [
        FileRequest::write("bin/tool", "x"),
        FileRequest::edit("bin/tool", "word", "x"),
        FileRequest::rename("bin", "b"),
        FileRequest::delete("bin/tool"),
    ];
    assert_protected(&host, changes).await;
    assert_eq!(host.result(FileRequest::read("bin/tool")).await["content"], "word");
    assert_eq!(host.listed("bin").await, ["tool"]);
    assert_eq!(host.code(FileRequest::write("bin/other", "x")).await, "completed");
}

#[tokio::test]
async fn a_protected_path_that_does_not_exist_cannot_be_brought_about() {
    let site = Site::with(&[("draft/host.toml", "x")]);
    site.link("pointer", "draft");
    let host = Host::allowing_all(site.workspace().protect("conf/host.toml")).await;
    let requests = [
        FileRequest::write("conf/host.toml", "x"),
        FileRequest::write("Conf/HOST.toml", "x"),
        FileRequest::write("conf/host.toml/under", "x"),
        FileRequest::write("conf", "x"),
        FileRequest::rename("draft", "conf"),
        FileRequest::rename("pointer", "conf"),
        FileRequest::rename("draft/host.toml", "conf/host.toml"),
    ];
    assert_protected(&host, requests).await;
    assert!(!site.has("conf"));
    assert_eq!(host.code(FileRequest::write("conf/notes", "x")).await, "completed");
}

#[tokio::test]
async fn the_symlinks_that_lead_to_a_protected_path_stay_put() {
    let site = Site::with(&[("v1/token", "x"), ("v2/token", "y")]);
    site.link("links/current", "../v1");
    site.link("../token", site.at("links/current/token"));
    let host = Host::allowing_all(site.workspace().protect(site.at("../token"))).await;
    let requests = [
        FileRequest::read("v1/token"),
        FileRequest::delete("links/current"),
        FileRequest::delete("links"),
        FileRequest::rename("links/current", "old"),
    ];
    assert_protected(&host, requests).await;
    assert_eq!(host.code(FileRequest::read("v2/token")).await, "completed");

    fs::remove_file(site.at("links/current")).unwrap();
    site.link("links/current", "../v2");
    assert_protected(&host, [FileRequest::read("v2/token")]).await;
}

#[tokio::test]
async fn a_hard_link_does_not_open_a_protected_file() {
    let site = Site::with(&[("../token", "word"), ("../state/deep/db", "word"), ("a", "word")]);
    for (original, link) in [("../token", "t"), ("../state/deep/db", "d"), ("a", "b")] {
        fs::hard_link(site.at(original), site.at(link)).unwrap();
    }
    let host = Host::allowing_all(site.workspace().protect("../token").protect("../state")).await;
    for link in ["t", "d"] {
        let requests = [
            FileRequest::read(link),
            FileRequest::search("word", link),
            FileRequest::write(link, "x"),
            FileRequest::edit(link, "word", "x"),
        ];
        assert_protected(&host, requests).await;
    }
    assert_eq!(host.found("word", ".").await, ["a", "b"]);
    assert_eq!(host.listed(".").await, ["a", "b"]);
}

#[tokio::test]
async fn the_root_stays() {
    let site = Site::with(&[("d/a", "x")]);
    let requests = [
        FileRequest::delete("."),
        FileRequest::delete("d/.."),
        FileRequest::rename(site.absolute(""), "b"),
        FileRequest::rename("d", "."),
    ];
    assert_protected(&site.host([]).await, requests).await;
    assert!(site.has("d/a"));
}
