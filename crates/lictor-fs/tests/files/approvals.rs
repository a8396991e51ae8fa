//! Calls that wait for a person, and calls that are sent again.

use std::fs;

use lictor_core::{Person, Role};
use lictor_fs::FileRequest;
use lictor_layers::{Decision, Options};
use serde_json::json;

use crate::site::{Host, Site, ask, code_of, column, deny};

/// Parks the request, changes the disk, approves, and gives the code that the waiting caller gets.
async fn approved_after(host: &Host, request: FileRequest, meanwhile: impl FnOnce()) -> String {
    let (desk, ops) = (host.kernel.desk(), Person::new("ops", [Role::Approver]));
    let person = async {
        let call = loop {
            if let Some(call) = desk.pending(None).await.unwrap().items.pop() {
                break call;
            }
        };
        meanwhile();
        desk.decide(&ops, call.call_id, call.digest, Decision::approve()).await.unwrap();
    };
    code_of(&tokio::join!(host.send(request, Options::new()), person).0)
}

#[tokio::test]
async fn an_approval_lapses_if_the_file_changes() {
    let site = Site::with(&[]);
    let host = site.host([ask("fs:write", "**")]).await;
    for request in [
        FileRequest::write("d/a", "new"),
        FileRequest::edit("d/a", "old", "new"),
        FileRequest::rename("d/a", "b"),
        FileRequest::delete("d"),
    ] {
        site.put("d/a", "old");
        let an_age_ago = std::time::SystemTime::UNIX_EPOCH;
        fs::File::open(site.at("d/a")).unwrap().set_modified(an_age_ago).unwrap();
        let code = approved_after(&host, request, || site.put("d/a", "OLD")).await;
        assert_eq!([code, site.text("d/a")], ["resource_changed", "OLD"]);
    }
}

#[tokio::test]
async fn an_approval_lapses_if_the_path_leads_elsewhere_or_a_file_appears() {
    let site = Site::with(&[]);
    let host = site.host([ask("fs:write", "**")]).await;
    let code = approved_after(&host, FileRequest::write("a", "x"), || site.link("a", "b")).await;
    assert_eq!(code, "resource_changed");
    let code = approved_after(&host, FileRequest::write("c", "x"), || site.put("c", "")).await;
    assert_eq!(code, "resource_changed");
    assert_eq!(site.names("."), ["a", "c"]);
}

#[tokio::test]
async fn an_approval_outlasts_changes_around_the_file() {
    let site = Site::with(&[("b", "x")]);
    let host = site.host([ask("fs:write", "**")]).await;
    let write = FileRequest::write("new/a", "x");
    assert_eq!(approved_after(&host, write, || site.put("new/other", "")).await, "completed");
    let rename = FileRequest::rename("b", "newer/b");
    assert_eq!(approved_after(&host, rename, || site.put("newer/other", "")).await, "completed");
    assert_eq!([site.text("new/a"), site.text("newer/b")], ["x", "x"]);
}

#[tokio::test]
async fn the_approver_sees_what_a_delete_would_take() {
    let site = Site::with(&[("d/a", "four"), ("d/sub/b", "xy")]);
    let host = site.host([ask("fs:write", "d/sub/b")]).await;
    assert_eq!(host.code(FileRequest::delete("d")).await, "pending_approval");
    let call = host.kernel.desk().pending(None).await.unwrap().items.remove(0);
    assert_eq!(column(&json!(call.capabilities), "resource"), ["d", "d/a", "d/sub", "d/sub/b"]);
    assert_eq!([&call.facts["entries"], &call.facts["size"]], [3, 6]);
    assert_eq!(call.arguments, json!({"operation": "delete", "path": "d"}));
}

#[tokio::test]
async fn an_approved_listing_shows_what_its_rule_covers() {
    let site = Site::with(&[("d/a", ""), ("d/key.pem", "")]);
    let host = site.host([ask("fs:read", "d/**"), deny("fs:read", "**/*.pem")]).await;
    assert_eq!(host.code(FileRequest::list("d")).await, "pending_approval");
    let (desk, ops) = (host.kernel.desk(), Person::new("ops", [Role::Approver]));
    let call = desk.pending(None).await.unwrap().items.remove(0);
    desk.decide(&ops, call.call_id, call.digest, Decision::approve()).await.unwrap();
    assert_eq!(host.listed("d").await, ["a"]);
}

#[tokio::test]
async fn a_keyed_retry_gives_the_first_answer_though_the_files_are_gone() {
    let site = Site::with(&[]);
    let host = site.host([]).await;
    let requests = [
        FileRequest::write("d/a", "old"),
        FileRequest::edit("d/a", "old", "new"),
        FileRequest::read("d/a"),
        FileRequest::list("d"),
        FileRequest::search("new", "d"),
        FileRequest::rename("d", "e"),
        FileRequest::delete("e"),
    ];
    let send = |n: usize| host.send(requests[n].clone(), Options::new().key(n.to_string()));
    let mut first = Vec::new();
    for n in 0..requests.len() {
        first.push(send(n).await.unwrap().response);
    }
    for (n, first) in first.into_iter().enumerate() {
        let again = send(n).await.unwrap();
        assert_eq!((again.replayed, again.response), (true, first));
    }
    assert!(site.names(".").is_empty());
    let other = host.send(FileRequest::write("d/a", "other"), Options::new().key("0")).await;
    assert_eq!(code_of(&other), "idempotency_conflict");
}
