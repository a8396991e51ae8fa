//! `lictor audit verify`, and `lictor audit report`, which verifies what it reports on.

use lictor_core::Timestamp;
use lictor_core::journal::Verified;
use lictor_host::config::Source;
use lictor_host::evidence::{self, Anchors, Examination, Fault, Notary, Proof, Selection, Trust};
use serde_json::json;

use super::args::{Period, Report, Subject};
use super::files;
use super::journal::{Journal, Lines};
use super::progress::Progress;
use crate::args::Access;
use crate::output;
use crate::stop::Stop;

/// It ends at the first fault.
type Ongoing = Result<Examination, Fault>;

pub(super) async fn run(
    source: &Source,
    access: &Access,
    subject: Subject,
    progress: Progress,
) -> Result<(), Stop> {
    let (lines, mut examination) = begin(source, access, &subject).await?;
    lines.each(progress, |line| Ok(check(&mut examination, line))).await?;
    match examination.and_then(Examination::finish) {
        Ok(proof) => announce(&proof, access.json),
        Err(Fault { seq, reason }) => {
            if access.json {
                output::json(&json!({"ok": false, "seq": seq, "reason": reason}))?;
            }
            Err(Stop::Failed(reason))
        }
    }
}

pub(super) async fn report(
    source: &Source,
    access: &Access,
    Report { period, subject, output: target }: Report,
    progress: Progress,
) -> Result<(), Stop> {
    let Period { since, until } = period.checked()?;
    let target = target.filter(|file| file.as_os_str() != "-");
    let keys = subject.keys.iter().map(std::path::Path::new);
    let mut inputs =
        subject.file.iter().chain(&subject.checkpoints).map(|file| &**file).chain(keys);
    if target.as_ref().is_some_and(|target| inputs.any(|input| files::are_same(input, target))) {
        return Err(Stop::usage("--output would overwrite the evidence; name another file"));
    }
    let (lines, mut examination) = begin(source, access, &subject).await?;
    let mut report = evidence::Report::new(since, until);
    let take = |line: &str| {
        check(&mut examination, line);
        report.add(line);
        Ok(true)
    };
    lines.each(progress, take).await?;
    let verdict = examination.and_then(Examination::finish);
    let page = report.finish(&verdict, Timestamp::now());
    match &target {
        Some(file) => files::write(file, &page)?,
        None => output::say(page)?,
    }
    let unsound =
        |fault| format!("the report was written, and says that verification failed: {fault}");
    verdict.map(drop).map_err(|fault| Stop::Failed(unsound(fault)))
}

/// An export is checked with no configuration, store or host.
async fn begin(
    source: &Source,
    access: &Access,
    subject: &Subject,
) -> Result<(Lines, Ongoing), Stop> {
    let mut checkpoints = Vec::new();
    for file in &subject.checkpoints {
        checkpoints.extend(files::checkpoints(file)?);
    }
    let mut keys = subject.keys.iter().map(|key| files::key(key)).collect::<Result<Vec<_>, _>>()?;
    let mut trust = Trust::Given;
    let lines = match &subject.file {
        Some(_) if access.url.is_some() => {
            return Err(Stop::usage("name a file or --url, not both"));
        }
        Some(file) => files::export(file)?,
        None => {
            let journal = Journal::open(source, access).await?;
            if let (Journal::Local(host), [], [_, ..]) = (&journal, &keys[..], &checkpoints[..]) {
                keys.extend(Notary::existing(host).await?.map(|notary| notary.key()));
                trust = Trust::Host;
            }
            journal.read(Selection::default())
        }
    };
    let anchors = Anchors::new(checkpoints, &keys, trust);
    Ok((lines, anchors.map(|anchors| Examination::new(anchors, subject.file.is_some()))))
}

/// Says whether all is well so far.
fn check(examination: &mut Ongoing, line: &str) -> bool {
    if let Ok(Err(fault)) = examination.as_mut().map(|ongoing| ongoing.check(line)) {
        *examination = Err(fault);
    }
    examination.is_ok()
}

fn announce(proof: &Proof, as_json: bool) -> Result<(), Stop> {
    if as_json {
        let mut verdict = json!(proof);
        (verdict["ok"], verdict["not_proved"]) = (true.into(), proof.not_proved().into());
        return output::json(&verdict);
    }
    let Verified { records, erased, head, .. } = &proof.chain;
    output::say(format!(
        "ok: {records} records, {erased} with an erased payload, ending in {head}"
    ))?;
    for (label, sentences) in [("proved", proof.proved()), ("not proved", proof.not_proved())] {
        for sentence in sentences {
            output::say(format!("{label}: {}", output::visible(&sentence)))?;
        }
    }
    Ok(())
}
