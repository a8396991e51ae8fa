//! Replacing one piece of a file.

use std::fs;

use lictor_fs::FileRequest;
use tokio::task::JoinSet;
use tower::ServiceExt;

use crate::site::{Site, deny};

#[tokio::test]
async fn the_old_text_must_occur_exactly_once() {
    let site = Site::with(&[("a", "one two two aaa")]);
    let host = site.host([]).await;
    for (old, code) in [
        ("two", "ambiguous_match"),
        ("aa", "ambiguous_match"),
        ("three", "no_match"),
        ("", "invalid_arguments"),
        ("one ", "completed"),
    ] {
        assert_eq!(host.code(FileRequest::edit("a", old, "")).await, code, "{old}");
    }
    assert_eq!(site.text("a"), "two two aaa");
    assert_eq!(host.code(FileRequest::edit("new/a", "x", "y")).await, "not_found");
    assert!(!site.has("new"));
}

#[tokio::test]
async fn the_mark_and_the_line_ends_are_kept() {
    let site = Site::with(&[]);
    let host = site.host([]).await;
    for (before, old, new, after) in [
        ("a\r\nb\r\nc", "a\nb", "x\ny", "x\r\ny\r\nc"),
        ("a\r\nb\r\n", "b", "x\ny", "a\r\nx\r\ny\r\n"),
        ("a\r\nb\r\n", "\nb", "\nx", "a\r\nx\r\n"),
        ("a\r\nb\r\n", "a\r\nb", "x\r\ny", "x\r\ny\r\n"),
        ("a\nb\r\nc\n", "a\nb", "x\ny", "x\ny\r\nc\n"),
        ("a\nb\r\nc\n", "b\nc", "x\ny", "a\nx\r\ny\n"),
        ("\u{feff}a\n", "a", "x", "\u{feff}x\n"),
        ("\u{feff}a\n", "\u{feff}a", "x", "\u{feff}x\n"),
        ("\u{feff}a\n", "\u{feff}a", "\u{feff}x", "\u{feff}x\n"),
    ] {
        site.put("a", before);
        assert_eq!(host.result(FileRequest::edit("a", old, new)).await["size"], after.len());
        assert_eq!(site.text("a"), after);
    }
}

#[tokio::test]
async fn bytes_that_are_not_utf8_are_left_alone() {
    let site = Site::with(&[]);
    site.put("a", b"caf\xe9 old");
    site.host([]).await.result(FileRequest::edit("a", "old", "new")).await;
    assert_eq!(fs::read(site.at("a")).unwrap(), b"caf\xe9 new");
}

#[tokio::test]
async fn a_huge_file_is_not_loaded() {
    let site = Site::with(&[]);
    fs::File::create(site.at("a")).unwrap().set_len(65 << 20).unwrap();
    assert_eq!(site.host([]).await.code(FileRequest::edit("a", "x", "y")).await, "file_too_large");
}

#[tokio::test]
async fn an_edit_needs_both_reading_and_writing() {
    let site = Site::with(&[("a", "old")]);
    for action in ["fs:read", "fs:write"] {
        let host = site.host([deny(action, "a")]).await;
        assert_eq!(host.code(FileRequest::edit("a", "old", "new")).await, "permission_denied");
    }
    assert_eq!(site.text("a"), "old");
}

/// Two workspaces share nothing but the disk, as two processes would.
#[tokio::test]
async fn concurrent_edits_lose_nothing() {
    let lines = |word: &str| String::from_iter((0..32).map(|n| format!("<{word} {n}>\n")));
    let site = Site::with(&[("a", &lines("old"))]);
    let workspaces = [site.workspace(), site.workspace()];
    let edits = (0..32).map(|n| {
        let request = FileRequest::edit("a", format!("<old {n}>"), format!("<new {n}>"));
        workspaces[n % 2].clone().oneshot(request)
    });
    for outcome in JoinSet::from_iter(edits).join_all().await {
        outcome.unwrap();
    }
    assert_eq!(site.text("a"), lines("new"));
}
