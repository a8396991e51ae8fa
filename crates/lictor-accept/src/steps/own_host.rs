//! A team's own host, built on the library: its clock, its checks, its supplier and its errand.

use std::time::Duration;

use cucumber::{given, then, when};
use lictor::{Decimal, Unit};

use super::decisions::from_desk;
use super::hosts::restarts;
use crate::stage::embedded::Embedded;
use crate::stage::embedded::errand::Errand;
use crate::stage::embedded::orders::Conduct;
use crate::stage::embedded::policy::Opinion;
use crate::stage::patience::count_reaches;
use crate::stage::request::Request;
use crate::stage::task::Task;
use crate::world::World;

#[given("a team's own host")]
fn own_host(world: &mut World) {
    world.embedded = Some(Embedded::default());
}

#[given(expr = "a team's own host, where a {string} costs {word}")]
fn own_host_with_price(world: &mut World, item: String, price: Decimal) {
    own_host(world);
    priced(world, item, price);
}

#[given(expr = "a {string} costs {word}")]
#[when(expr = "the price of a {string} changes to {word}")]
fn priced(world: &mut World, item: String, price: Decimal) {
    world.embedded().supplier.terms().prices.insert(item, price);
}

#[given(expr = "an order has a deadline of {float} second(s)")]
fn deadline(world: &mut World, seconds: f64) {
    world.embedded_plan().deadline = Some(Duration::from_secs_f64(seconds));
}

#[given(expr = "the team's own check vetoes any order for a {string}")]
fn vetoes(world: &mut World, item: String) {
    world.embedded_plan().vetoed = Some(item);
}

#[given(expr = "the team's own decider says {string} to any order for a {string}")]
fn decides(world: &mut World, effect: String, item: String) {
    let effect = serde_json::from_value(effect.into()).unwrap();
    world.embedded_plan().opinion = Some(Opinion { item, effect });
}

#[given(regex = "^an order (keeps|does not keep) its hold while it waits for a person$")]
fn holds_while_parked(world: &mut World, claim: String) {
    world.embedded().supplier.terms().holds_while_parked = claim == "keeps";
}

#[given(regex = "^an order (is|is not) declared safe to repeat$")]
fn safe_to_repeat(world: &mut World, claim: String) {
    world.embedded().supplier.terms().is_safe_to_repeat = claim == "is";
}

#[given(regex = "^the supplier (can|cannot) be asked what became of an order$")]
fn can_be_asked(world: &mut World, claim: String) {
    world.embedded().supplier.terms().can_be_asked = claim == "can";
}

#[given(regex = "^the supplier will (.+)$")]
fn supplier_will(world: &mut World, conduct: String) {
    let delay = conduct.strip_prefix("take the next order and answer after ");
    let delay = delay.and_then(|delay| delay.strip_suffix(" seconds")?.parse().ok());
    let bill = conduct.strip_prefix("take the next order and bill ");
    world.embedded().supplier.terms().next = match (conduct.as_str(), delay, bill) {
        (_, Some(seconds), _) => Conduct::TakesAfter(Duration::from_secs_f64(seconds)),
        (_, _, Some(amount)) => Conduct::Bills(Some(amount.parse().unwrap())),
        ("take the next order and name no price", ..) => Conduct::Bills(None),
        ("take the next order and lose the connection", ..) => Conduct::BreaksAfterTaking,
        ("lose the connection before taking the next order", ..) => Conduct::BreaksBeforeTaking,
        ("turn the next order down", ..) => Conduct::Rejects,
        _ => panic!("{conduct:?} is nothing that the supplier does"),
    };
}

#[given(
    regex = r#"^an? (errand|read-only errand) that declares an order for a "(.+)", and orders a "(.+)"$"#
)]
fn errand(world: &mut World, kind: String, declares: String, orders: String) {
    world.embedded_plan().errand =
        Errand { declares, orders, calls_itself_a_read: kind != "errand" };
}

#[when(regex = "^the time is (.+)$")]
fn time_is(world: &mut World, time: String) {
    *world.embedded().clock.0.lock().unwrap() = Some(time.parse().unwrap());
}

#[when(regex = "^the host restarts at (.+)$")]
async fn restarts_at(world: &mut World, time: String) {
    time_is(world, time);
    restarts(world).await;
}

#[when(expr = "{word} starts {int} orders for a {string}, and cancels them before they are sent")]
async fn cancels(world: &mut World, agent: String, count: usize, item: String) {
    let supplier = world.embedded().supplier.clone();
    supplier.terms().detained = Some(0);
    let (own, order) = (world.own_host().await.unwrap(), format!("orders a '{item}'"));
    let start = |_| Task::spawn(own.send(&Request::parse(&agent, &order)));
    let started = Vec::from_iter((0..count).map(start));
    count_reaches(count, "orders under way", async || supplier.terms().detained.unwrap()).await;
    drop(started);
    supplier.terms().detained = None;
}

#[when(expr = "{word} is credited back to the call")]
async fn credited(world: &mut World, amount: Decimal) {
    let (desk, call) = (world.own_host().await.unwrap().kernel.desk(), &world.call("call").id);
    let credited = desk.credit(call.parse().unwrap(), Unit::USD, amount, "It was returned.").await;
    world.answers.push(from_desk(credited));
}

#[given(expr = "the supplier has taken {int} order(s)")]
#[then(expr = "the supplier has taken {int} order(s)")]
async fn has_taken(world: &mut World, expected: usize) {
    let supplier = &world.embedded().supplier;
    count_reaches(expected, "orders", async || supplier.terms().taken.len()).await;
}
