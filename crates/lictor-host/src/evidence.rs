//! What an auditor is handed: signed checkpoints, exports, and a report for a period.

mod anchors;
mod checkpoint;
mod erasure;
mod examination;
mod keeper;
mod notary;
mod report;
mod selection;
mod shelter;
mod spreadsheet;

pub use self::anchors::{Anchors, Trust};
pub use self::checkpoint::{Checkpoint, PublicKey};
pub(crate) use self::erasure::{Erasure, erase};
pub use self::examination::{Examination, Fault, Proof};
pub(crate) use self::keeper::Keeper;
pub use self::notary::{Notary, NotaryError, Thoroughness};
pub use self::report::Report;
pub use self::selection::{Excerpt, Selection, excerpt};
pub use self::spreadsheet::Spreadsheet;
