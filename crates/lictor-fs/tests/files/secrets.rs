//! A secret that lies in a readable file.

use lictor_fs::FileRequest;
use serde_json::json;

use crate::reading::bytes_of;
use crate::site::{Host, Site};

const SECRET: &str = "QZX-93KV-77JW-PL41";

async fn host(site: &Site) -> Host {
    let host = site.host([]).await;
    host.kernel.secrets().hide("test", SECRET.as_bytes());
    host
}

#[tokio::test]
async fn pages_of_any_size_join_up_to_a_redacted_file() {
    let site = Site::with(&[]);
    let host = host(&site).await;
    for start in ["key=", "\0\u{1}"] {
        site.put("a", format!("{start}{SECRET}; again {SECRET}"));
        for limit in [1, 2, 7, 20, 1000] {
            let joined = bytes_of(&host.pages("a", limit).await);
            assert_eq!(joined, format!("{start}[redacted]; again [redacted]").as_bytes());
        }
    }
}

#[tokio::test]
async fn a_page_that_starts_inside_it_shows_none_of_it() {
    let site = Site::with(&[("a", &format!("key={SECRET};"))]);
    let host = host(&site).await;
    for offset in 4..4 + SECRET.len() as u64 {
        let page = host.result(FileRequest::read_page("a", offset, Some(1))).await;
        assert_eq!((&page["content"], &page["offset"]), (&json!("[redacted]"), &json!(4)));
    }
}

#[tokio::test]
async fn a_pattern_cannot_guess_at_it() {
    // The second lies across the edge of the first chunk that a search reads.
    let across = format!("{}key={SECRET}", "\n".repeat((256 << 10) - 10));
    let site = Site::with(&[("a", &format!("key={SECRET}")), ("b", &across)]);
    let host = host(&site).await;
    for guess in ["key=Q", "93KV", "PL41$", "[A-Z]", SECRET] {
        assert!(host.found(guess, ".").await.is_empty(), "{guess}");
    }
    assert_eq!(host.found(r"^key=\[redacted\]$", ".").await, ["a", "b"]);
}

#[tokio::test]
async fn one_of_several_lines_leaves_later_numbers_true() {
    let site = Site::with(&[("a", "BEGIN\nabcdef\nEND\nword\n")]);
    let host = host(&site).await;
    host.kernel.secrets().hide("key", b"BEGIN\nabcdef\nEND");
    let result = host.result(FileRequest::search("abc|word", "a")).await;
    assert_eq!(result["matches"], json!([{"path": "a", "line": 4, "text": "word"}]));
}

#[tokio::test]
async fn an_edit_can_neither_guess_at_it_nor_split_it() {
    let site = Site::with(&[("a", &format!("key={SECRET} # 7"))]);
    let host = host(&site).await;
    for old in ["key=Q", "key=A", "93KV", "-", "1 #", SECRET, "key=[redacted]"] {
        assert_eq!(host.code(FileRequest::edit("a", old, " ")).await, "no_match", "{old}");
    }
    // Were the sevens in the secret counted, this would be ambiguous.
    host.result(FileRequest::edit("a", "7", "8")).await;
    host.result(FileRequest::edit("a", "key=", "token=")).await;
    assert_eq!(site.text("a"), format!("token={SECRET} # 8"));
}

#[tokio::test]
async fn a_cursor_cannot_guess_at_one_in_a_name() {
    let site = Site::with(&[(SECRET, "")]);
    let host = host(&site).await;
    assert_eq!(host.listed(".").await, ["[redacted]"]);
    let (before, after) = (FileRequest::list_after(".", "P"), FileRequest::list_after(".", "R"));
    assert_eq!(host.result(before).await, host.result(after).await);
}
