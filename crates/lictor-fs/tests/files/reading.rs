//! Pages of files.

use std::os::unix::net::UnixListener;

use base64::prelude::{BASE64_STANDARD, Engine};
use lictor_fs::FileRequest;
use serde_json::{Value, json};

use crate::site::Site;

pub(crate) fn bytes_of(pages: &[Value]) -> Vec<u8> {
    let bytes = |page: &Value| match (page["encoding"].as_str(), page["content"].as_str()) {
        (Some("base64"), Some(content)) => BASE64_STANDARD.decode(content).unwrap(),
        (_, content) => content.unwrap().into(),
    };
    pages.iter().flat_map(bytes).collect()
}

#[tokio::test]
async fn a_small_file_comes_whole() {
    let site = Site::with(&[("a", "héllo\r\n"), ("empty", "")]);
    let host = site.host([]).await;
    let whole = json!({"operation": "read", "content": "héllo\r\n", "encoding": "utf-8",
        "offset": 0, "size": 8, "truncated": false, "next_offset": null});
    assert_eq!(host.result(FileRequest::read("a")).await, whole);
    for request in
        [FileRequest::read("empty"), FileRequest::read_page("a", u64::MAX, Some(u64::MAX))]
    {
        let page = host.result(request).await;
        assert_eq!((&page["content"], &page["truncated"]), (&json!(""), &json!(false)));
    }
}

#[tokio::test]
async fn pages_of_any_size_end_on_whole_characters() {
    let text = "aé€😀😀€éa";
    let site = Site::with(&[("a", text)]);
    let host = site.host([]).await;
    for limit in 1..=7 {
        let pages = host.pages("a", limit).await;
        assert!(pages.iter().all(|page| page["encoding"] == "utf-8"));
        assert_eq!(bytes_of(&pages), text.as_bytes());
    }
    let inside = host.result(FileRequest::read_page("a", 4, Some(1))).await;
    assert_eq!((&inside["content"], &inside["offset"]), (&json!("€"), &json!(3)));
    assert_eq!(host.code(FileRequest::read_page("a", 0, Some(0))).await, "invalid_arguments");
}

#[tokio::test]
async fn a_large_file_is_cut_and_says_so() {
    let site = Site::with(&[("a", &"x".repeat(3 << 20))]);
    let host = site.host([]).await;
    assert_eq!(host.result(FileRequest::read("a")).await["next_offset"], 256 << 10);
    let largest = host.result(FileRequest::read_page("a", 1, Some(u64::MAX))).await;
    assert_eq!(largest["next_offset"], (1 << 20) + 1);
    assert_eq!(largest["size"], 3 << 20);
}

#[tokio::test]
async fn bytes_that_are_not_text_come_as_base64_and_lose_nothing() {
    let site = Site::with(&[]);
    let host = site.host([]).await;
    let late = [&[b'x'; 9000][..], &[0x80; 300], b"caf\xe9"].concat();
    for content in [Vec::from_iter(0..=255), b"caf\xe9".to_vec(), b"a\0b".to_vec(), late] {
        site.put("a", &content);
        let pages = host.pages("a", 100).await;
        assert_eq!(pages.last().unwrap()["encoding"], "base64");
        assert_eq!(bytes_of(&pages), content);
    }
}

#[tokio::test]
async fn what_is_not_a_file_fails_by_name() {
    let site = Site::with(&[("d/a", "x")]);
    let host = site.host([]).await;
    assert_eq!(host.code(FileRequest::read("d/gone")).await, "not_found");
    assert_eq!(host.code(FileRequest::read("gone/a")).await, "not_found");
    assert_eq!(host.code(FileRequest::read("d")).await, "is_a_directory");
    assert_eq!(host.code(FileRequest::read(".")).await, "is_a_directory");
    assert_eq!(host.code(FileRequest::read("d/a/b")).await, "not_a_directory");
}

#[tokio::test]
async fn fifos_and_sockets_never_block() {
    let site = Site::with(&[]);
    assert!(std::process::Command::new("mkfifo").arg(site.at("fifo")).status().unwrap().success());
    let _listener = UnixListener::bind(site.at("socket")).unwrap();
    let host = site.host([]).await;
    assert!(host.found("x", ".").await.is_empty());
    for path in ["fifo", "socket"] {
        for request in [
            FileRequest::read(path),
            FileRequest::write(path, "x"),
            FileRequest::edit(path, "x", "y"),
            FileRequest::search("x", path),
        ] {
            assert_eq!(host.code(request).await, "not_a_regular_file");
        }
        assert_eq!(host.code(FileRequest::list(path)).await, "not_a_directory");
        assert_eq!(host.code(FileRequest::read(format!("{path}/a"))).await, "not_a_directory");
        assert_eq!(host.code(FileRequest::delete(path)).await, "completed");
    }
}
