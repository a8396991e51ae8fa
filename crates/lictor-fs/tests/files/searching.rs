//! Finding lines.

use lictor_fs::FileRequest;
use serde_json::json;

use crate::site::{Site, allow, deny};

#[tokio::test]
async fn matches_have_a_path_a_line_and_its_text() {
    let site = Site::with(&[("src/b", "\u{feff}fn one\r\nlet\r\nfn two"), ("a", "no\nfn zero\n")]);
    let host = site.host([]).await;
    let matches = json!([
        {"path": "a", "line": 2, "text": "fn zero"},
        {"path": "src/b", "line": 1, "text": "fn one"},
        {"path": "src/b", "line": 3, "text": "fn two"},
    ]);
    let whole = json!({"operation": "search", "matches": matches, "truncated": false});
    assert_eq!(host.result(FileRequest::search(r"^fn \w+$", ".")).await, whole);
    assert_eq!(host.found("(?i)ONE", "src/b").await, ["src/b"]);
    assert_eq!(host.code(FileRequest::search("x", "gone")).await, "not_found");
    for pattern in ["fn (", r"(\w{500}){500}", &"a".repeat(5000)] {
        assert_eq!(host.code(FileRequest::search(pattern, ".")).await, "invalid_arguments");
    }
}

#[tokio::test]
async fn binary_files_symlinks_and_git_are_skipped() {
    let files = [("a", "word"), ("bin", "word\n\0"), (".git/x", "word"), ("../out/x", "word")];
    let site = Site::with(&files);
    site.link("alias", "a");
    site.link("out", "../out");
    site.link("round", ".");
    assert_eq!(site.host([]).await.found("word", ".").await, ["a"]);
}

#[tokio::test]
async fn gitignore_files_apply_from_the_root_down() {
    let site = Site::with(&[(".gitignore", "*.log\r\n/build/\n"), ("src/.gitignore", "!keep.log")]);
    for path in ["a.log", "build/x", "src/build/x", "src/b.log", "src/keep.log", "z/keep.log"] {
        site.put(path, "word");
    }
    let host = site.host([]).await;
    for path in [".", "src"] {
        assert_eq!(host.found("word", path).await, ["src/build/x", "src/keep.log"]);
    }
    assert_eq!(host.found("word", "build").await, ["build/x"]);
    assert_eq!(host.found("word", "a.log").await, ["a.log"]);
}

#[tokio::test]
async fn each_file_is_judged_whatever_its_directory_is() {
    let site = Site::with(&[("d/a.md", "word"), ("d/b.txt", "word"), ("vault/c.md", "word")]);
    let rules = [allow("fs:read", "."), allow("fs:read", "**/*.md"), deny("fs:read", "vault/**")];
    assert_eq!(site.strict_host(rules).await.found("word", ".").await, ["d/a.md"]);
}

#[tokio::test]
async fn too_many_matches_are_cut_and_it_says_so() {
    let site = Site::with(&[("a", &"word\n".repeat(500)), ("b", "other\n")]);
    let host = site.host([]).await;
    assert_eq!(host.result(FileRequest::search("word", ".")).await["truncated"], false);
    let cut = host.result(FileRequest::search("word|other", ".")).await;
    assert_eq!(cut["matches"].as_array().unwrap().len(), 500);
    assert_eq!(cut["truncated"], true);
    assert!(cut["note"].as_str().unwrap().contains("500 matches"));
}

#[tokio::test]
async fn a_long_line_is_shown_around_its_match_and_counts_as_one() {
    let filler = "€".repeat(500_000);
    let site = Site::with(&[("a", &format!("{filler}word{filler}word{filler}\nword\n"))]);
    let result = site.host([]).await.result(FileRequest::search("word", "a")).await;
    let [long, short] = &result["matches"].as_array().unwrap()[..] else { panic!("{result}") };
    let text = long["text"].as_str().unwrap();
    assert!(text.starts_with("…€") && text.contains("€word€") && text.ends_with("€…"), "{text}");
    assert!(text.len() < 520);
    assert_eq!((&long["truncated"], &short["line"]), (&json!(true), &json!(2)));
}
