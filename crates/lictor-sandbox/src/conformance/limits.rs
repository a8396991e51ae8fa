//! Each limit stops a program that is over it, and spares one that is under.

use std::time::Duration;

use super::stage::{Checked, Stage, ensure};
use crate::{Limit, Limits};

pub(super) async fn time(stage: &Stage<'_>) -> Checked {
    let mut spec = stage.script("errand linger & errand linger");
    spec.limits.time = Duration::from_millis(200);
    let ran = stage.run(spec).await?;
    ensure(ran.exit.timed_out(), ran)?;
    stage.twins(&[], &["errand hold 0 300"], &[]).await
}

pub(super) async fn memory(stage: &Stage<'_>) -> Checked {
    let limits = Limits { memory: 64 << 20, ..Limits::default() };
    let over = "errand hold 40 60000 & errand hold 40 60000";
    both(stage, limits, "errand hold 8 250", over, Limit::Memory).await
}

pub(super) async fn processes(stage: &Stage<'_>) -> Checked {
    let limits = Limits { processes: 8, ..Limits::default() };
    let over = "for n in 1 2 3 4 5 6 7 8 9; do errand linger & done; wait";
    both(stage, limits, "errand hold 0 250 & errand hold 0 250; wait", over, Limit::Processes).await
}

pub(super) async fn file_size(stage: &Stage<'_>) -> Checked {
    let limits = Limits { file_size: 4096, ..Limits::default() };
    let over = "errand fill large 8; echo more >>large";
    both(stage, limits, "errand fill small 4", over, Limit::FileSize).await?;
    let size = stage.path("work/large").metadata()?.len();
    ensure(size <= 4096, size)
}

/// Either the write fails, or the program is ended.
pub(super) async fn scratch(stage: &Stage<'_>) -> Checked {
    let limits = Limits { scratch: 1 << 20, ..Limits::default() };
    for place in ["$HOME", "$TMPDIR"] {
        let script = r#"errand fill "PLACE/a" 256 && echo fits && errand fill "PLACE/b" 2048 && errand linger"#;
        let mut spec = stage.script(&script.replace("PLACE", place));
        spec.limits = limits;
        let ran = stage.run(spec).await?;
        ensure(ran.stdout == "fits\n" && !ran.exit.success(), ran)?;
    }
    Ok(())
}

async fn both(stage: &Stage<'_>, limits: Limits, under: &str, over: &str, limit: Limit) -> Checked {
    for (script, expected) in [(under, None), (over, Some(limit))] {
        let mut spec = stage.script(script);
        spec.limits = limits;
        let ran = stage.run(spec).await?;
        ensure(
            ran.exit.limit == expected && ran.exit.success() == expected.is_none(),
            (script, ran),
        )?;
    }
    Ok(())
}
