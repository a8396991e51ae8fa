//! Which resource a spelling is judged as.

use lictor_core::{Action, Failure, Refusal, RefusalCode};
use lictor_fs::{FileRequest, Workspace, judge_path};
use tower::ServiceExt;

use crate::site::{Host, Site, allow, deny};

#[tokio::test]
async fn every_spelling_of_a_denied_file_is_denied() {
    let site = Site::with(&[("vault/a", "x"), ("vault2/a", "y"), ("src/vault/a", "z")]);
    site.link("near", "vault");
    site.link("src/far", site.at("vault/a"));
    site.link("src/round", "../../ws/near");
    site.link("../beside", site.root());
    let host = site.host([deny("fs:*", "vault/**")]).await;
    let spellings =
        ["vault/a", "./vault//a", "src/../vault/./a", "gone/../vault/a", "../ws/vault/a"];
    let through_links =
        ["near/a", "src/far", "src/round/a", "src/round/../vault/a", "../beside/near/a"];
    for path in spellings.into_iter().chain(through_links) {
        for path in [path.to_owned(), site.absolute(path)] {
            let refusal = host.refusal(FileRequest::read(&path)).await;
            assert!(refusal.message.ends_with("fs:read on vault/a"), "{path}: {refusal}");
        }
    }
    assert_eq!(host.result(FileRequest::read("vault2/a")).await["content"], "y");
    assert_eq!(host.result(FileRequest::read("src/vault/a")).await["content"], "z");
}

#[tokio::test]
async fn a_root_named_by_a_symlink_answers_to_both_spellings() {
    let site = Site::with(&[("a", "x")]);
    site.link("../alias", "ws");
    let host = Host::allowing_all(Workspace::open(site.at("../alias")).unwrap()).await;
    for path in [site.absolute("../alias/a"), site.absolute("a")] {
        assert_eq!(host.result(FileRequest::read(path)).await["content"], "x");
    }
}

#[tokio::test]
async fn nothing_outside_is_reached() {
    let site = Site::with(&[("a", "in"), ("../other/a", "out"), ("../ws2/a", "out")]);
    site.link("up", "../other");
    site.link("dangling", site.at("../other/new"));
    let host = site.host([]).await;
    for path in ["..", "../other/a", "../ws2/a", "up/a", "up/new", &site.absolute("../other/a")] {
        for request in [
            FileRequest::read(path),
            FileRequest::write(path, "x"),
            FileRequest::edit(path, "out", "x"),
            FileRequest::list(path),
            FileRequest::search("out", path),
            FileRequest::rename(path, "b"),
            FileRequest::rename("a", path),
            FileRequest::delete(path),
        ] {
            assert_eq!(host.code(request.clone()).await, "permission_denied", "{request:?}");
        }
    }
    assert_eq!(host.code(FileRequest::write("dangling", "x")).await, "permission_denied");
    assert_eq!(site.names("../other"), ["a"]);
    assert_eq!(site.text("../other/a"), "out");
}

#[tokio::test]
async fn a_refusal_is_the_same_whether_or_not_anything_is_there() {
    let (full, empty) = (Site::with(&[("d/f", "x"), ("d/key.pem", "x")]), Site::with(&[]));
    for rules in [vec![deny("fs:*", "**/*.pem")], vec![deny("fs:*", "d/**")]] {
        let hosts = [full.strict_host(rules.clone()).await, empty.strict_host(rules).await];
        for request in [
            FileRequest::read("d/f"),
            FileRequest::read("d/f/under"),
            FileRequest::read("d/f/../../other"),
            FileRequest::write("d/f", "y"),
            FileRequest::list("d"),
            FileRequest::rename("d", "e"),
            FileRequest::delete("d"),
        ] {
            assert_eq!(hosts[0].refusal(request.clone()).await, hosts[1].refusal(request).await);
        }
    }
}

#[tokio::test]
async fn malformed_paths_are_invalid() {
    let site = Site::with(&[]);
    let host = site.host([]).await;
    for path in [String::new(), "a\0b".into(), "n".repeat(256), "./".repeat(2100), "d/".repeat(129)]
    {
        assert_eq!(host.code(FileRequest::read(&path)).await, "invalid_arguments");
        assert_eq!(host.code(FileRequest::rename("a", &path)).await, "invalid_arguments");
    }
    assert_eq!(host.code(FileRequest::write("n".repeat(255), "")).await, "completed");
    assert_eq!(host.code(FileRequest::write("dir/", "")).await, "invalid_arguments");
}

#[tokio::test]
async fn a_symlink_loop_fails_and_can_be_deleted() {
    let site = Site::with(&[]);
    site.link("a", "b");
    site.link("b", "a");
    let host = site.host([]).await;
    assert_eq!(host.code(FileRequest::read("a")).await, "symlink_loop");
    assert_eq!(host.code(FileRequest::write("a/x", "")).await, "symlink_loop");
    assert_eq!(host.code(FileRequest::delete("a")).await, "completed");
}

#[tokio::test]
async fn conditions_see_the_operation_the_real_path_and_the_size() {
    let site = Site::with(&[("big", "0123456789")]);
    site.link("alias", "small");
    let writes = "args.operation == 'write' && args.path == 'small' && args.size <= 3";
    let rules =
        [allow("fs:write", "**").when(writes), allow("fs:read", "**").when("args.size < 5")];
    let host = site.strict_host(rules).await;
    assert_eq!(host.code(FileRequest::write("alias", "abc")).await, "completed");
    assert_eq!(host.code(FileRequest::read("alias")).await, "completed");
    for refused in [
        FileRequest::write("alias", "abcd"),
        FileRequest::delete("small"),
        FileRequest::read("big"),
    ] {
        assert_eq!(host.code(refused).await, "permission_required");
    }
}

#[test]
fn a_path_can_be_judged_without_a_call() {
    let site = Site::with(&[("src/a", "")]);
    site.link("alias", "src");
    let workspace = site.workspace().protect_from_writes("src/a");
    let judge = |action, path| judge_path(&workspace, &action, path);
    assert_eq!(judge(Action::FS_READ, "alias/a").unwrap().resource, "src/a");
    assert_eq!(judge(Action::FS_READ, "src/..").unwrap().resource, ".");
    assert_eq!(judge(Action::FS_WRITE, "alias/a").unwrap_err().rule.unwrap(), "host-protection");
    assert_eq!(judge(Action::FS_READ, "../a").unwrap_err().code, RefusalCode::PermissionDenied);
}

#[tokio::test]
async fn the_raw_service_keeps_its_bounds_and_has_typed_errors() {
    let site = Site::with(&[("../outside", "x")]);
    let call = |request| site.workspace().oneshot(request);
    assert!(call(FileRequest::read("../outside")).await.unwrap_err().is::<Refusal>());
    assert!(call(FileRequest::read("gone")).await.unwrap_err().is::<Failure>());
    call(FileRequest::write("a", "x")).await.unwrap();
    assert_eq!(site.text("a"), "x");
}
