//! Erases payloads ahead of their retention time, on a person's order.

use std::time::{Duration, Instant};

use lictor_core::journal::{Kind, Payload};
use lictor_core::store::{Edit, Event};
use lictor_core::{Person, Timestamp, later};
use lictor_layers::DeskError;
use lictor_layers::parts::Insides;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use crate::Host;

/// How far ahead a client's idea of "now" may be.
const CLOCK_SKEW: Duration = Duration::from_secs(60);
/// Keeps one order within a client's patience.
const LONGEST_ORDER: Duration = Duration::from_secs(10);

/// What one order achieved.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Erasure {
    /// How many payloads were erased.
    erased: u64,
    /// Whether time ran out. If so, send the order again.
    more: bool,
}

/// The order is journaled first, so that no erasure lacks the name of whoever asked for it.
pub(crate) async fn erase(
    host: &Host,
    operator: &Person,
    before: Timestamp,
) -> Result<Erasure, DeskError> {
    let insides = Insides(&host.kernel);
    let (store, started) = (insides.store(), Instant::now());
    if before > later(store.now(), CLOCK_SKEW) {
        let why = format!("{before} is in the future; to erase all that can be, say \"now\"");
        return Err(DeskError::Invalid(why));
    }
    // The store also drops the grants that end before this time.
    let before = before.min(store.now());
    let order = Event {
        kind: Kind::ErasureOrdered,
        person: Some(operator.name().into()),
        authentication: Some(operator.authentication()),
        payload: Some(Payload::seal(&json!({"before": before}))),
        ..Event::default()
    };
    insides.wait(store.edit(vec![Edit::Record(order)])).await?;
    let mut erasure = Erasure { erased: 0, more: true };
    while erasure.more && started.elapsed() < LONGEST_ORDER {
        let count = insides.wait(store.erase(before)).await?;
        erasure = Erasure { erased: erasure.erased + u64::from(count), more: count > 0 };
    }
    Ok(erasure)
}
