//! The console's pages, each with the forms that it has.

pub(super) mod account;
pub(super) mod agents;
pub(super) mod budgets;
pub(super) mod call;
mod chart;
pub(super) mod grants;
pub(super) mod inbox;
pub(super) mod journal;
pub(super) mod mandates;
pub(super) mod outcomes;
mod records;
pub(super) mod runs;
