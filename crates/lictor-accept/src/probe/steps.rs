//! The sentences of `features/probe/`. Nothing else can run against a deployment, so each must be
//! safe there: it acts as the probe, on what the scenario itself has made, and can be sent twice.

mod answers;
mod calls;
mod journal;
mod people;
