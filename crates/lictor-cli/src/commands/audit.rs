//! `lictor audit`.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;

use lictor_core::journal::{BrokenChain, Verified, Verifier};
use lictor_core::store::RecordFilter;
use lictor_host::Host;
use lictor_host::config::Source;
use lictor_layers::parts::Insides;
use serde_json::json;

use crate::args::Audit;
use crate::stop::Stop;
use crate::{output, settings};

/// Above the largest record that a host writes.
const LONGEST_LINE: u64 = 512 << 20;

pub(super) async fn run(source: &Source, audit: Audit) -> Result<(), Stop> {
    let open = async || Ok::<_, Stop>(Host::administer(&settings::load(source)?, false).await?);
    match audit {
        Audit::Export { agent, call, after, .. } => {
            let after = after.try_into().unwrap_or(i64::MAX);
            export(&open().await?, RecordFilter { after, agent, call }).await
        }
        Audit::Verify { file: Some(file), json } => report(verify_file(&file)?, json),
        Audit::Verify { file: None, json } => {
            report(open().await?.kernel().desk().verify().await.map_err(Stop::failed)?, json)
        }
    }
}

async fn export(host: &Host, mut filter: RecordFilter) -> Result<(), Stop> {
    if filter.after > 0 || filter.agent.is_some() || filter.call.is_some() {
        output::tell("This export is filtered, so it proves no completeness and will not verify.");
    }
    let store = Insides(host.kernel()).store();
    // A busy host would otherwise keep the export going for ever.
    let end = store.head();
    let mut out = BufWriter::new(io::stdout());
    while filter.after < end {
        let entries = store.records(filter.clone()).await.map_err(Stop::failed)?;
        filter.after = entries.last().map_or(end, |last| last.seq);
        entries.iter().try_for_each(|entry| writeln!(out, "{}", entry.line()))?;
    }
    Ok(out.flush()?)
}

#[expect(clippy::disallowed_methods, reason = "the file that the user named")]
fn verify_file(file: &Path) -> Result<Result<Verified, BrokenChain>, Stop> {
    let unreadable = |error| Stop::Usage(format!("cannot read {}: {error}", file.display()));
    let mut input: Box<dyn BufRead> = match file.to_str() {
        Some("-") => Box::new(io::stdin().lock()),
        _ => Box::new(BufReader::new(std::fs::File::open(file).map_err(unreadable)?)),
    };
    if input.fill_buf().map_err(unreadable)?.starts_with(&[0xff, 0xfe]) {
        return Err(Stop::Usage(format!("{} is UTF-16; save it as UTF-8", file.display())));
    }
    let (mut verifier, mut bytes) = (Verifier::default(), Vec::new());
    while input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut bytes).map_err(unreadable)? > 0 {
        // An editor's byte-order mark, line ends and blank lines are not part of any record.
        let text = String::from_utf8_lossy(&bytes);
        let line = text.trim_start_matches('\u{feff}').trim_ascii();
        if !line.is_empty()
            && let Err(broken) = verifier.check(line)
        {
            return Ok(Err(broken));
        }
        bytes.clear();
    }
    Ok(Ok(verifier.finish()))
}

fn report(verdict: Result<Verified, BrokenChain>, as_json: bool) -> Result<(), Stop> {
    let (seq, why) = match verdict {
        Ok(Verified { records: 0, .. }) => {
            (1, "there are no records, so seq 1 is missing".to_owned())
        }
        Ok(Verified { records, erased, store, head, .. }) if as_json => {
            let verified = json!({"ok": true, "records": records, "erased": erased, "store": store, "head": head});
            return output::json(&verified);
        }
        Ok(Verified { records, erased, head, .. }) => {
            return output::say(format!(
                "ok: {records} records, {erased} with an erased payload, ending in {head}"
            ));
        }
        Err(broken) => (broken.seq, broken.to_string()),
    };
    if as_json {
        output::json(&json!({"ok": false, "seq": seq, "reason": why}))?;
    }
    Err(Stop::Failed(why))
}
