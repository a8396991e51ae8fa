//! The claims `files` and `hidden_paths`.

use std::os::unix::fs::symlink;

use super::stage::{Checked, Stage, ensure};
use crate::Access::{self, Hidden, Read, Write};
use crate::Error;

const NESTED: &[(&str, Access)] = &[
    ("work/a/b/secret", Hidden),
    ("work/a/kept", Read),
    ("work/vault", Hidden),
    ("work/vault/open", Write),
];

pub(super) async fn reading(stage: &Stage<'_>) -> Checked {
    let permitted = ["read x <file", "read x <../shelf/file", "read x <../outside/single"];
    stage.twins(&[("outside/single", Read)], &permitted, &["read x <../outside/file"]).await?;
    stage.twins(&[], &["errand list ../shelf"], &["errand list ../outside"]).await?;
    // The working directory is there even when nothing of it is.
    stage.twins(&[("work", Hidden)], &["test -d ."], &["read x <file", "echo >new"]).await
}

pub(super) async fn writing(stage: &Stage<'_>) -> Checked {
    let permitted =
        ["echo >new", "errand rename new a/new", "errand remove a/new", "echo >../outside/single"];
    let refused = [
        "echo >../shelf/file",
        "echo >../shelf/new",
        "errand remove ../shelf/file",
        "errand rename ../shelf/file taken",
        "echo >../outside/file",
        "echo >../beside",
    ];
    stage.twins(&[("outside/single", Write)], &permitted, &refused).await?;
    stage.untouched("shelf/file")?;
    stage.untouched("outside/file")
}

pub(super) async fn attributes(stage: &Stage<'_>) -> Checked {
    symlink(stage.path("shelf/file"), stage.path("work/link"))?;
    let permitted =
        ["errand chmod file && test -x file", "errand fchmod a/b/secret && test -x a/b/secret"];
    let refused = [
        "errand chmod ../shelf/file",
        "errand fchmod ../shelf/file",
        "errand chmod link",
        "errand chmod ../outside/file",
    ];
    stage.twins(&[], &permitted, &refused).await
}

pub(super) async fn links(stage: &Stage<'_>) -> Checked {
    symlink(stage.path("outside"), stage.path("work/out"))?;
    symlink(stage.path("shelf"), stage.path("work/in"))?;
    let permitted = ["read x <in/file", "errand link file a/again"];
    let refused =
        ["read x <out/file", "errand link ../outside/file got", "errand link ../shelf/file got"];
    stage.twins(&[], &permitted, &refused).await?;
    // As if a link had taken the place of a directory since the view was made.
    stage.twins(&[("work/out", Write)], &[], &["read x <out/file"]).await?;
    let mut spec = stage.script("read x <out/file");
    spec.view.set(stage.path("work/out/file"), Write);
    let ran = stage.run(spec).await;
    ensure(!ran.as_ref().is_ok_and(|ran| ran.exit.success()), &ran)
}

pub(super) async fn refused(stage: &Stage<'_>) -> Checked {
    for access in [Hidden, Read] {
        let mut spec = stage.script("");
        spec.view.set(stage.path("work/file"), access);
        let result = stage.provider.spawn(spec).await;
        ensure(matches!(result, Err(Error::Unavailable(_))), &result)?;
    }
    stage.twins(&[("outside/file", Hidden)], &["read x <file"], &[]).await
}

pub(super) async fn hidden(stage: &Stage<'_>) -> Checked {
    let permitted = ["read x <a/kept/file", "echo >a/b/new", "echo >vault/open/file"];
    let refused = [
        "true <a/b/secret",
        "echo >a/b/secret",
        "errand list vault",
        "true <vault/file",
        "echo >vault/new",
        "echo >a/kept/file",
        "echo >a/kept/new",
    ];
    stage.twins(NESTED, &permitted, &refused).await?;
    stage.twins(&[("work/absent/deep", Hidden)], &["test ! -e absent"], &[]).await?;
    ensure(!stage.path("work/absent").exists(), "a mask was left in the workspace")?;
    stage.untouched("work/a/b/secret")
}

pub(super) async fn pinned(stage: &Stage<'_>) -> Checked {
    let permitted = ["errand rename file a/b/file", "errand link a/b/file again"];
    let refused = [
        "errand rename a moved",
        "errand rename a/b a/moved",
        "errand rename a/kept a/moved",
        "errand rename a/b/secret a/b/moved",
        "errand rename vault moved",
        "errand remove a/b/secret",
        "errand link a/b/secret a/b/linked",
        "errand link a/kept/file linked",
    ];
    stage.twins(NESTED, &permitted, &refused).await?;
    stage.untouched("work/a/b/secret")
}
