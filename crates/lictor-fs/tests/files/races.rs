//! The disk changes between the decision and the use. A veto runs exactly there.

use std::fs;
use std::future::ready;
use std::sync::{Arc, Mutex};

use lictor_core::Refusal;
use lictor_fs::{FileOperation, FileRequest};
use lictor_policy::Rule;

use crate::site::{Host, Site, allow, deny};

fn site() -> Arc<Site> {
    let files = [("open/a", "open"), ("vault/a", "vault"), ("../outside/a", "outside")];
    Arc::new(Site::with(&files))
}

async fn meddled(site: &Arc<Site>, rule: Rule, meddle: fn(&Site)) -> Host {
    let (workspace, once) =
        (site.workspace().protect("../outside"), Mutex::new(Some(site.clone())));
    let veto = move |_: &_| {
        once.lock().unwrap().take().inspect(|site| meddle(site));
        ready(Ok(()))
    };
    Host::start(workspace, [rule, deny("fs:*", "vault/**")], |stack| stack.veto(veto)).await
}

async fn racing(site: &Arc<Site>, meddle: fn(&Site)) -> Host {
    meddled(site, allow("fs:*", "**"), meddle).await
}

fn swap(site: &Site, path: &str, target: &str) {
    fs::rename(site.at(path), site.at("aside")).unwrap();
    site.link(path, target);
}

const SWAPS: [fn(&Site); 4] = [
    |site| swap(site, "open", "vault"),
    |site| swap(site, "open", "../outside"),
    |site| swap(site, "open/a", "../vault/a"),
    |site| swap(site, "open/a", "../../outside/a"),
];

#[tokio::test]
async fn a_read_gives_the_file_that_was_judged() {
    for swap in SWAPS {
        let host = racing(&site(), swap).await;
        assert_eq!(host.result(FileRequest::read("open/a")).await["content"], "open");
    }
}

#[tokio::test]
async fn a_symlink_swapped_in_redirects_nothing() {
    for swap in SWAPS {
        for request in [
            FileRequest::write("open/a", "new"),
            FileRequest::edit("open/a", "t", "new"),
            FileRequest::search("t", "open/a"),
            FileRequest::rename("open/a", "b"),
            FileRequest::delete("open/a"),
        ] {
            let site = site();
            assert_eq!(
                racing(&site, swap).await.code(request.clone()).await,
                "changed",
                "{request:?}"
            );
            assert_eq!([site.text("vault/a"), site.text("../outside/a")], ["vault", "outside"]);
        }
    }
}

#[tokio::test]
async fn a_swapped_directory_is_not_listed_or_searched() {
    for request in [FileRequest::list("open"), FileRequest::search("t", "open")] {
        assert_eq!(racing(&site(), SWAPS[0]).await.code(request).await, "changed");
    }
}

#[tokio::test]
async fn a_directory_that_was_moved_away_is_not_written_to() {
    for request in [FileRequest::write("open/new", "x"), FileRequest::rename("b", "open/new")] {
        let site = site();
        site.put("b", "x");
        let host = racing(&site, |site| fs::rename(site.at("open"), site.at("vault/in")).unwrap());
        assert_eq!(host.await.code(request).await, "changed");
        assert_eq!(site.names("vault/in"), ["a"]);
    }
}

#[tokio::test]
async fn a_symlink_in_the_place_of_a_missing_directory_is_not_followed() {
    let site = site();
    let host = racing(&site, |site| site.link("fresh", "vault")).await;
    assert_ne!(host.code(FileRequest::write("fresh/sub/b", "x")).await, "completed");
    assert_eq!(site.names("vault"), ["a"]);
}

#[tokio::test]
async fn a_protected_file_linked_in_is_not_edited() {
    let site = site();
    let link_in = |site: &Site| {
        fs::remove_file(site.at("open/a")).unwrap();
        fs::hard_link(site.at("../outside/a"), site.at("open/a")).unwrap();
    };
    let host = racing(&site, link_in).await;
    assert_eq!(host.code(FileRequest::edit("open/a", "out", "in")).await, "changed");
    assert_eq!(site.text("open/a"), "outside");
}

#[tokio::test]
async fn a_tree_that_has_grown_is_neither_moved_nor_deleted() {
    for request in [FileRequest::delete("open"), FileRequest::rename("open", "moved")] {
        let site = site();
        let host = racing(&site, |site| site.put("open/sub/late", "x")).await;
        assert_eq!(host.code(request).await, "changed");
        assert_eq!(site.names("open"), ["a", "sub"]);
    }
}

#[tokio::test]
async fn a_move_does_not_replace_a_file_that_has_just_arrived() {
    let site = site();
    let host = racing(&site, |site| site.put("b", "first")).await;
    assert_eq!(host.code(FileRequest::rename("open/a", "b")).await, "already_exists");
    assert_eq!([site.text("open/a"), site.text("b")], ["open", "first"]);
}

#[tokio::test]
async fn leave_to_create_is_not_leave_to_replace() {
    let arrives = |site: &Site| site.put("b", "first");
    let (strict, lax) = (site(), site());
    let host = meddled(&strict, allow("fs:write", "**").when("!facts.exists"), arrives).await;
    assert_eq!(host.code(FileRequest::write("b", "second")).await, "changed");
    assert_eq!(strict.text("b"), "first");

    let host = racing(&lax, arrives).await;
    assert_eq!(host.result(FileRequest::write("b", "second")).await["created"], false);
}

#[tokio::test]
async fn a_veto_sees_both_spellings() {
    let site = site();
    site.link("alias", "open");
    let host = Host::start(site.workspace(), [allow("fs:*", "**")], |stack| {
        stack.veto(|call| {
            let it = call.request();
            assert_eq!(it.operation(), FileOperation::Move);
            let paths = [Some(it.path()), it.real_path(), it.destination(), it.real_destination()];
            ready(Err(Refusal::invalid(paths.map(Option::unwrap).join(" "))))
        })
    });
    let refusal = host.await.refusal(FileRequest::rename("alias/a", "alias/b")).await;
    assert_eq!(refusal.message, "alias/a open/a alias/b open/b");
}

#[tokio::test]
async fn a_workspace_that_was_replaced_is_not_used_under_its_old_name() {
    let site = site();
    let host = site.host([]).await;
    fs::rename(site.root(), site.root().with_file_name("old")).unwrap();
    fs::create_dir(site.root()).unwrap();
    for request in
        [FileRequest::write("b", ""), FileRequest::read("open/a"), FileRequest::list(".")]
    {
        assert_eq!(host.code(request).await, "changed");
    }
    assert!(!site.has("b") && !site.has("../old/b"));
}
