//! Connector addresses.

use lictor_core::Digest;
use lictor_core::store::{Conflict, RecordFilter};

use crate::world::World;

pub(crate) async fn an_agent_has_one_address_which_every_handle_sees_come_and_go(world: World) {
    let (host, operator) = (world.host().await, world.visitor().await);
    let [first, second, other] = ["first", "second", "other"].map(Digest::of);
    let made = operator.connect("a".into(), first, "ops".into()).await.unwrap();
    assert_eq!(host.connectors(Some(first)).await.unwrap(), [made]);

    let others = operator.connect("b".into(), other, "ops".into()).await.unwrap();
    let replacement = operator.connect("a".into(), second, "ops".into()).await.unwrap();
    assert_eq!(host.connectors(Some(first)).await.unwrap(), []);
    assert_eq!(host.connectors(None).await.unwrap(), [replacement.clone(), others.clone()]);

    assert_eq!(operator.disconnect("a".into(), "sam".into()).await.unwrap(), Ok(replacement));
    let again = operator.disconnect("a".into(), "sam".into()).await.unwrap();
    assert_eq!(again, Err(Conflict::NotFound));
    assert_eq!(host.connectors(None).await.unwrap(), [others]);

    let filter = RecordFilter { agent: Some("a".into()), ..RecordFilter::default() };
    let story: Vec<_> = (host.entries(filter).await.iter())
        .map(|entry| serde_json::from_str::<serde_json::Value>(&entry.line().to_string()).unwrap())
        .map(|record| format!("{} {}", record["person"], record["kind"]).replace('"', ""))
        .collect();
    let (created, revoked) = ("ops connector_created", "ops connector_revoked");
    assert_eq!(story, [created, revoked, created, "sam connector_revoked"]);
    host.verified().await;
}
