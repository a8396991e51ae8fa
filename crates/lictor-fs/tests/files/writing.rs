//! Whole-file writes, and what they keep.

use std::fs;
use std::io::Read;
use std::os::unix::fs::{MetadataExt, chown};

use lictor_fs::FileRequest;
use lictor_layers::Options;
use lictor_policy::{Caller, Ceiling};
use serde_json::json;

use crate::site::{Site, allow, code_of, deny, is_root};

#[tokio::test]
async fn a_new_file_and_its_directories_follow_the_umask() {
    let site = Site::with(&[("plain/file", "")]);
    let host = site.strict_host([allow("fs:write", "**/*.md")]).await;
    let result = host.result(FileRequest::write("a/b/c.md", "text")).await;
    assert_eq!(
        result,
        json!({"operation": "write", "path": "a/b/c.md", "size": 4, "created": true})
    );
    let mode = |path| fs::metadata(site.at(path)).unwrap().mode();
    assert_eq!((mode("a/b"), mode("a/b/c.md")), (mode("plain"), mode("plain/file")));
    assert_eq!((site.names("a/b"), site.text("a/b/c.md")), (vec!["c.md".into()], "text".into()));
}

#[tokio::test]
async fn a_directory_that_a_rule_denies_is_not_made_on_the_way() {
    let site = Site::with(&[("a", "x")]);
    let host = site.host([deny("fs:write", "**/*.lock")]).await;
    let inside = "new/x.lock/b";
    for request in [FileRequest::write(inside, "x"), FileRequest::rename("a", inside)] {
        assert_eq!(host.refusal(request).await.rule, Some("deny-fs-write------lock".into()));
    }
    let narrow = Caller::new("coder").narrow(&Ceiling::parse(["fs:write **/b"]).unwrap());
    let sent = host.files.bind(narrow).send(FileRequest::write(inside, "x"), Options::new());
    assert_eq!(code_of(&sent.await), "permission_denied");
    assert_eq!(site.names("."), ["a"]);
}

#[tokio::test]
async fn a_replacement_keeps_mode_owner_and_group() {
    let site = Site::with(&[("run.sh", "old")]);
    if is_root() {
        chown(site.at("run.sh"), Some(1234), Some(5678)).unwrap();
    }
    site.chmod("run.sh", 0o4751);
    let properties = || fs::metadata(site.at("run.sh")).map(|it| (it.mode(), it.uid(), it.gid()));
    let (before, host) = (properties().unwrap(), site.host([]).await);
    for request in
        [FileRequest::write("run.sh", "new"), FileRequest::edit("run.sh", "new", "newer")]
    {
        host.result(request).await;
        assert_eq!(properties().unwrap(), before);
    }
    assert_eq!((site.names("."), site.text("run.sh")), (vec!["run.sh".into()], "newer".into()));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_replacement_keeps_attributes_and_gains_no_access_list() {
    use rustix::fs::{XattrFlags, getxattr, setxattr};
    use rustix::io::Errno;

    const ACL: &str = "system.posix_acl_access";
    // The kernel's form: a version, then a tag, permissions and an id for each entry.
    let entries = [(1_u16, 6_u16, !0_u32), (2, 4, 1234), (4, 4, !0), (16, 4, !0), (32, 0, !0)];
    let entry = |(tag, may, id): (u16, u16, u32)| {
        [&tag.to_le_bytes()[..], &may.to_le_bytes(), &id.to_le_bytes()].concat()
    };
    let list = [2_u32.to_le_bytes().to_vec(), entries.map(entry).concat()].concat();
    let site = Site::with(&[("marked", "old"), ("plain", "old")]);
    let set = |path, name, value: &[u8]| setxattr(site.at(path), name, value, XattrFlags::empty());
    let get = |path, name| {
        let mut value = [0; 256];
        getxattr(site.at(path), name, &mut value[..]).map(|length| value[..length].to_vec())
    };
    let marked = [set("marked", "user.note", b"keep"), set("marked", ACL, &list)];
    if marked.contains(&Err(Errno::NOTSUP)) {
        return eprintln!("skipped: the temporary directory has no extended attributes");
    }
    set(".", "system.posix_acl_default", &list).unwrap();

    let host = site.host([]).await;
    host.result(FileRequest::write("marked", "new")).await;
    host.result(FileRequest::write("plain", "new")).await;
    assert_eq!(get("marked", "user.note").unwrap(), b"keep");
    assert_eq!(get("marked", ACL).unwrap(), list);
    assert_eq!(get("plain", ACL), Err(Errno::NODATA));
}

#[tokio::test]
async fn readers_and_other_hard_links_keep_the_old_contents_whole() {
    let site = Site::with(&[("a", "old")]);
    fs::hard_link(site.at("a"), site.at("twin")).unwrap();
    let (mut reader, mut seen) = (fs::File::open(site.at("a")).unwrap(), String::new());
    site.host([]).await.result(FileRequest::write("a", "new")).await;
    reader.read_to_string(&mut seen).unwrap();
    assert_eq!([seen, site.text("twin"), site.text("a")], ["old", "old", "new"]);
}

#[tokio::test]
async fn a_write_goes_through_a_symlink_and_is_judged_where_it_lands() {
    let site = Site::with(&[("real", "old")]);
    site.link("alias", "real");
    site.link("dangling", "later/file");
    site.link("trap", "vault/file");
    let host = site.host([deny("fs:write", "vault/**")]).await;
    for (link, target) in [("alias", "real"), ("dangling", "later/file")] {
        assert_eq!(host.result(FileRequest::write(link, "new")).await["path"], target);
        assert!(site.at(link).is_symlink());
        assert_eq!(site.text(target), "new");
    }
    assert_eq!(host.code(FileRequest::write("trap", "x")).await, "permission_denied");
    assert!(!site.has("vault"));
}

#[tokio::test]
async fn a_write_that_cannot_be_made_leaves_everything_as_it_was() {
    let site = Site::with(&[("d/fixed", "old")]);
    site.chmod("d/fixed", 0o444);
    let host = site.host([]).await;
    assert_eq!(host.code(FileRequest::write("d/fixed", "x")).await, "read_only");
    assert_eq!(host.code(FileRequest::edit("d/fixed", "old", "x")).await, "read_only");
    assert_eq!(host.code(FileRequest::write("d", "x")).await, "is_a_directory");
    assert_eq!(host.code(FileRequest::write("d/fixed/under", "x")).await, "not_a_directory");
    if !is_root() {
        site.chmod("d", 0o555);
        assert_eq!(host.code(FileRequest::write("d/new", "x")).await, "access_denied");
        site.chmod("d", 0o755);
    }
    assert_eq!((site.names("d"), site.text("d/fixed")), (vec!["fixed".into()], "old".into()));
}

#[tokio::test]
async fn concurrent_writes_to_a_new_path_all_succeed_and_one_wins() {
    let site = Site::with(&[]);
    let host = site.host([]).await;
    let files = host.files.bind(Caller::new("coder"));
    let write = |digit: u8| FileRequest::write("new/dir/a", vec![digit; 10_000]);
    let calls = (b'0'..=b'9').map(|digit| files.send(write(digit), Options::new()));
    for outcome in tokio::task::JoinSet::from_iter(calls).join_all().await {
        outcome.unwrap();
    }
    let text = site.text("new/dir/a");
    assert_eq!(text, text[..1].repeat(10_000));
    assert_eq!(site.names("new/dir"), ["a"]);
}
