//! What agents do. `Request` has the words for each kind of call.

use cucumber::{given, then, when};

use super::answers::assert_gist;
use crate::stage::answer::field;
use crate::stage::patience::{awaiting, eventually};
use crate::stage::request::Request;
use crate::world::{Call, World};

#[when(
    regex = r#"^([a-z]+) ((?:reads|writes|replaces|lists|searches for|moves|deletes|fetches|posts|orders a|asks|calls) ["'].*|starts the errand.*)$"#
)]
async fn calls(world: &mut World, agent: String, phrase: String) {
    world.send(Request::parse(&agent, &phrase)).await;
}

#[when(regex = "^([a-z]+) sends the same call again(.*)$")]
async fn calls_again(world: &mut World, agent: String, manner: String) {
    let request = world.last_request.as_ref().expect("no call has been made");
    world.send(request.again(&agent, &manner)).await;
}

#[then(expr = "the same call comes to give {string} as {string}")]
async fn comes_to_give(world: &mut World, name: String, expected: String) {
    let request = world.last_request.clone().expect("no call has been made");
    eventually(async || {
        world.send(request.clone()).await;
        let is_so = field(&world.answer().json, &name).is_some_and(|found| found == expected);
        is_so.then_some(()).ok_or(format!("it still gives {}", world.answer()))
    })
    .await;
}

#[when(regex = "^([a-z]+) hangs up$")]
async fn hangs_up(world: &mut World, agent: String) {
    assert_eq!(world.call("call").agent, agent);
    world.line.take().expect("nobody is on the line").hang_up().await;
}

#[when(regex = "^([a-z]+) hangs up and at once sends the same call again(.*)$")]
async fn hangs_up_and_retries(world: &mut World, agent: String, manner: String) {
    world.line.take().expect("nobody is on the line").cut();
    calls_again(world, agent, manner).await;
}

#[given(expr = "the answer on the line is {string}")]
#[then(expr = "the answer on the line is {string}")]
async fn answer_on_the_line(world: &mut World, expected: String) {
    let line = world.line.take().expect("nobody is on the line");
    world.answers.push(awaiting("the answer on the line", line.answer.finish()).await);
    assert_gist(world.answer(), &expected);
}

#[when(regex = "^([a-z]+) withdraws the call$")]
async fn withdraws(world: &mut World, agent: String) {
    let path = format!("/v1/calls/{}/withdraw", world.call("call").id);
    let answer = world.client(0, &agent).await.send("POST", &path, String::new()).await;
    world.answers.push(answer);
}

/// Following a call delivers its outcome, so this is a deed as well as a check.
#[when(regex = r#"^([a-z]+) follows the (call|first call) and finds it "(.+)"$"#)]
#[then(regex = r#"^([a-z]+) follows the (call|first call) and finds it "(.+)"$"#)]
async fn follows(world: &mut World, name: String, which: String, expected: String) {
    let Call { id, .. } = world.call(&which).clone();
    let client = world.client(world.live_host(), &name).await;
    let answer = eventually(async || {
        let answer = client.get(&format!("/v1/calls/{id}")).await;
        let gist = answer.gist();
        let may_change = gist != expected && ["running", "pending_approval"].contains(&&*gist);
        if may_change {
            Err(format!("expected {expected:?}, and it stays {answer}"))
        } else {
            Ok(answer)
        }
    });
    world.answers.push(answer.await);
    assert_gist(world.answer(), &expected);
}
