//! Remembered approvals.

use futures_util::future::join_all;
use lictor_core::store::{Admission, Conflict, GrantTerms, Opening, Subject, Verdict};
use lictor_core::{Action, Digest, Grant, Timestamp, later};
use serde_json::json;

use crate::changes::*;
use crate::world::{Host, World};

async fn remembered(
    host: &Host,
    subject: &Subject,
    uses: Option<u32>,
    end: Option<Timestamp>,
) -> Grant {
    let terms = GrantTerms {
        rule: "review".into(),
        rule_hash: Digest::of("review"),
        actions: vec![Action::FS_WRITE],
        pattern: "src/**".into(),
        expires_at: end,
        uses,
    };
    host.parks(parking(subject)).await;
    host.decide(Verdict { remember: vec![terms], ..yes(subject) }).await.unwrap().unwrap();
    host.grants(None).await.unwrap().pop().unwrap()
}

pub(crate) async fn granted(host: &Host, uses: Option<u32>, end: Option<Timestamp>) -> Grant {
    remembered(host, &call("the call that was asked about"), uses, end).await
}

fn using(grant: &Grant) -> Opening {
    Opening { grants: vec![grant.id], ..costing(&call("a"), 1) }
}

pub(crate) async fn a_grant_is_journaled_and_is_its_agents_own(world: World) {
    let host = world.host().await;
    let grant = granted(&host, Some(2), None).await;
    assert_eq!((&*grant.agent, &*grant.person, &*grant.pattern), ("coder", "ann", "src/**"));
    assert_eq!(host.history(grant.call_id).await, "parked decided granted");
    assert_eq!(host.last_record(grant.call_id).await["seq"], grant.id.0);
    assert_eq!(host.grants(Some("tester".into())).await.unwrap(), []);
    assert_eq!(host.grants(Some("coder".into())).await.unwrap(), [grant]);
}

pub(crate) async fn a_grant_ends_with_its_uses(world: World) {
    let host = world.host().await;
    let grant = granted(&host, Some(2), None).await;
    let used = host.opens(using(&grant)).await;
    assert_eq!(host.last_record(used).await["grants"], json!([grant.id]));
    assert_eq!(host.grants(None).await.unwrap()[0].uses_left, Some(1));

    host.opens(using(&grant)).await;
    assert_eq!(host.open(using(&grant)).await, Ok(Admission::GrantLapsed));
    assert_eq!(host.grants(None).await.unwrap(), []);
    assert_eq!(host.balance("spend").await, (0, 2));
}

pub(crate) async fn a_grant_ends_with_its_time(world: World) {
    let host = world.host().await;
    let grant = granted(&host, None, Some(later(world.now(), 2 * MINUTE))).await;
    world.pass(MINUTE);
    host.opens(using(&grant)).await;
    world.pass(MINUTE);
    assert_eq!(host.open(using(&grant)).await, Ok(Admission::GrantLapsed));
    assert_eq!(host.grants(None).await.unwrap(), []);
}

pub(crate) async fn a_revoked_grant_serves_nothing(world: World) {
    let (host, desk) = (world.host().await, world.visitor().await);
    let grant = granted(&host, Some(5), None).await;
    assert_eq!(desk.revoke(grant.id, "bob".into()).await, Ok(Ok(grant.clone())));
    assert_eq!(desk.revoke(grant.id, "bob".into()).await, Ok(Err(Conflict::NotFound)));
    assert_eq!(host.open(using(&grant)).await, Ok(Admission::GrantLapsed));
    let record = host.last_record(grant.call_id).await;
    assert_eq!([&record["kind"], &record["person"]], ["revoked", "bob"]);
}

pub(crate) async fn a_replay_uses_no_grant(world: World) {
    let host = world.host().await;
    let grant = granted(&host, Some(2), None).await;
    host.opens(Opening { subject: keyed("a", "k"), ..using(&grant) }).await;
    host.sees(Opening { subject: keyed("a", "k"), ..using(&grant) }).await;
    assert_eq!(host.grants(None).await.unwrap()[0].uses_left, Some(1));
}

pub(crate) async fn a_waiting_approval_serves_before_the_grant_that_came_with_it(world: World) {
    let (host, in_process) = (world.host().await, || Subject { tool: None, ..call("a") });
    let grant = remembered(&host, &in_process(), Some(1), None).await;
    let seen = host.sees(Opening { subject: in_process(), ..using(&grant) }).await;
    assert_eq!(seen.id, grant.call_id);
    assert_eq!(host.grants(None).await.unwrap(), [grant]);
}

pub(crate) async fn one_of_several_hosts_gets_a_grants_last_use(world: World) {
    let hosts = join_all((0..3).map(|_| world.host())).await;
    let grant = granted(&hosts[0], Some(1), None).await;
    let answers = join_all(hosts.iter().map(|host| host.open(using(&grant)))).await;
    let count = |wanted| answers.iter().flatten().filter(|answer| **answer == wanted).count();
    assert_eq!((count(Admission::Admitted), count(Admission::GrantLapsed)), (1, 2));
}
