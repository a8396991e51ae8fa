//! `lictor audit export`.

use std::io::{self, BufWriter, Write};

use lictor_host::config::Source;
use lictor_host::evidence::{Selection, Spreadsheet};

use super::args::{Export, Format, Period};
use super::journal::Journal;
use super::progress::Progress;
use crate::args::Access;
use crate::output;
use crate::stop::Stop;

/// Below the heading.
const ROWS_IN_A_SHEET: u64 = 1_048_575;

pub(super) async fn run(
    source: &Source,
    access: &Access,
    export: Export,
    progress: Progress,
) -> Result<(), Stop> {
    let Export { period, agent, call, after, format } = export;
    let Period { since, until } = period.checked()?;
    let selection = Selection { after, end: None, since, until, agent, call };
    let is_filtered = selection.is_filtered();
    let lines = Journal::open(source, access).await?.read(selection);
    if is_filtered {
        output::tell("This export is filtered, so it proves no completeness.");
    }
    let (mut out, progress) =
        (BufWriter::with_capacity(1 << 16, io::stdout()), progress.beside_output());
    let count = if format == Format::Csv {
        let mut sheet = Spreadsheet::new(&mut out)?;
        let count = lines.each(progress, |line| Ok(sheet.add(line).map(|()| true)?)).await?;
        sheet.finish().map(|()| count)?
    } else {
        lines.each(progress, |line| Ok(writeln!(out, "{line}").map(|()| true)?)).await?
    };
    out.flush()?;
    if count == 0 && is_filtered {
        output::tell("No record matches.");
    } else if count > ROWS_IN_A_SHEET && format == Format::Csv {
        output::tell("A spreadsheet shows only about a million rows; split this with --since.");
    }
    Ok(())
}
