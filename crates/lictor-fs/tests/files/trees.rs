//! Moving and deleting, which answer for all that is underneath.

use std::fs;

use lictor_fs::FileRequest;
use serde_json::json;

use crate::site::{Site, allow, deny, is_root};

#[tokio::test]
async fn a_move_makes_directories_and_never_replaces() {
    let site = Site::with(&[("a", "first"), ("b", "second"), ("d/c", "third")]);
    site.link("dangling", "nowhere");
    fs::create_dir(site.at("empty")).unwrap();
    let host = site.host([]).await;
    for (from, to, code) in [
        ("a", "b", "already_exists"),
        ("a", "a", "already_exists"),
        ("a", "dangling", "already_exists"),
        ("d", "empty", "already_exists"),
        ("d", "d/e/f", "into_itself"),
        ("gone", "new/a", "not_found"),
        ("a", "b/c", "not_a_directory"),
    ] {
        assert_eq!(host.code(FileRequest::rename(from, to)).await, code, "{from} to {to}");
    }
    assert_eq!(site.names("."), ["a", "b", "d", "dangling", "empty"]);
    let moved = host.result(FileRequest::rename("./d/", "x/y/z")).await;
    assert_eq!(moved, json!({"operation": "move", "from": "d", "to": "x/y/z"}));
    assert_eq!(
        [site.text("a"), site.text("b"), site.text("x/y/z/c")],
        ["first", "second", "third"]
    );
}

#[tokio::test]
async fn a_move_answers_for_every_path_that_it_empties_or_fills() {
    let site = Site::with(&[("from/sub/key", "x")]);
    for (action, pattern, code) in [
        ("fs:read", "from", "permission_denied"),
        ("fs:read", "from/sub/key", "permission_denied"),
        ("fs:write", "from/sub/key", "permission_denied"),
        ("fs:write", "to", "permission_denied"),
        ("fs:write", "to/sub/key", "permission_denied"),
        ("fs:read", "to/**", "completed"),
    ] {
        assert!(site.has("from/sub/key"));
        let host = site.host([deny(action, pattern)]).await;
        assert_eq!(host.code(FileRequest::rename("from", "to")).await, code, "{action} {pattern}");
    }
}

#[tokio::test]
async fn a_delete_answers_for_all_underneath() {
    let site = Site::with(&[("d/a", "x"), ("d/sub/keep.pem", "x")]);
    let denying = site.host([deny("fs:write", "**/*.pem")]).await;
    assert_eq!(denying.code(FileRequest::delete("d")).await, "permission_denied");
    let shallow = site.strict_host([allow("fs:write", "d"), allow("fs:write", "d/*")]).await;
    assert_eq!(shallow.code(FileRequest::delete("d")).await, "permission_required");
    assert_eq!(site.names("d"), ["a", "sub"]);

    let host = site.strict_host([allow("fs:write", "d/**")]).await;
    assert_eq!(host.result(FileRequest::delete("d")).await["deleted"], 4);
    assert_eq!(host.code(FileRequest::delete("d")).await, "not_found");
}

#[tokio::test]
async fn a_symlink_is_moved_or_deleted_itself() {
    let site = Site::with(&[("vault/a", "x"), ("../outside/a", "x")]);
    site.link("near", "vault");
    site.link("d/far", site.at("../outside"));
    let host = site.host([deny("fs:*", "vault/**")]).await;
    assert_eq!(host.code(FileRequest::delete("near/a")).await, "permission_denied");
    host.result(FileRequest::rename("near", "renamed")).await;
    assert!(site.at("renamed").is_symlink());
    host.result(FileRequest::delete("renamed/")).await;
    host.result(FileRequest::delete("d")).await;
    assert_eq!(site.names("."), ["vault"]);
    assert!(site.has("vault/a") && site.has("../outside/a"));
}

#[tokio::test]
async fn a_tree_too_deep_to_judge_is_refused_but_only_a_permitted_caller_learns_why() {
    let bottom = format!("{}file", "d/".repeat(130));
    let site = Site::with(&[(&bottom, "x")]);
    let (host, closed) = (site.host([]).await, site.strict_host([]).await);
    for request in [FileRequest::delete("d"), FileRequest::rename("d", "e")] {
        assert_eq!(host.code(request.clone()).await, "too_large");
        assert_eq!(closed.code(request).await, "permission_required");
    }
    assert!(site.has(&bottom));
    assert_eq!(host.code(FileRequest::delete("d/d/d/d")).await, "completed");
}

#[tokio::test]
async fn a_tree_of_too_many_entries_is_refused() {
    let site = Site::with(&[]);
    // Links are much quicker to make than files.
    for file in 0..101 {
        let original = format!("d/{file}");
        site.put(&original, "");
        for link in 0..1000 {
            fs::hard_link(site.at(&original), site.at(&format!("{original}-{link}"))).unwrap();
        }
    }
    assert_eq!(site.host([]).await.code(FileRequest::delete("d")).await, "too_large");
}

#[tokio::test]
async fn a_delete_that_stops_halfway_says_so() {
    let site = Site::with(&[("d/a", "x"), ("d/fixed/b", "x")]);
    site.chmod("d/fixed", 0o555);
    let code = site.host([]).await.code(FileRequest::delete("d")).await;
    if is_root() {
        assert_eq!(code, "completed");
    } else {
        site.chmod("d/fixed", 0o755);
        assert_eq!((code.as_str(), site.names("d")), ("partly_deleted", vec!["fixed".into()]));
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn names_that_are_not_utf8_are_listed_judged_and_deleted() {
    use std::os::unix::ffi::OsStrExt;

    let site = Site::with(&[("d/a", "x")]);
    fs::write(site.at("d").join(std::ffi::OsStr::from_bytes(b"caf\xe9.pem")), "x").unwrap();
    let denying = site.host([deny("fs:write", "**/*.pem")]).await;
    assert_eq!(denying.listed("d").await, ["a", "caf\u{fffd}.pem"]);
    assert_eq!(denying.code(FileRequest::delete("d")).await, "permission_denied");
    assert_eq!(site.host([]).await.result(FileRequest::delete("d")).await["deleted"], 3);
}
