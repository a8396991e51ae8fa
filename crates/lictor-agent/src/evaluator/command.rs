//! The evaluator that is a program, whose exit status decides.

use lictor_sandbox::Status;

use super::confined::{self, Program};
use super::reason::{Finding, LONGEST};
use super::snapshot::Snapshot;
use super::{Bench, Verdict};

pub(super) async fn examine(
    bench: &Bench,
    program: &Program,
    snapshot: &Snapshot,
) -> Result<Finding, String> {
    let ran = program.run(bench, snapshot.root(), &[], LONGEST).await?;
    // Only a status of its own is a verdict. Nothing tells whether it or the work hung or crashed.
    let finding = match (confined::interruption(ran.exit), ran.exit.status) {
        (Some(why), _) => {
            Finding::new(Verdict::Unjudged, format!("The evaluator gave no verdict: it {why}."))
        }
        (None, Status::Code(0)) => {
            Finding::new(Verdict::Accepted, "The evaluator accepted the work.")
        }
        (None, _) => Finding::new(Verdict::Rejected, "The evaluator rejected the work."),
    };
    Ok(finding
        .detailed(ran.output(&bench.kernel.secrets().scrubber()), snapshot.has_closed_files()))
}
