//! A program in a team's own host that streams a reply through the guarded HTTP client.

use cucumber::when;
use http_body_util::{BodyExt, Empty};
use lictor::Caller;
use lictor::http::{CallInfo, Client};
use serde_json::json;
use tower::ServiceExt;

use crate::stage::answer::Answer;
use crate::stage::embedded::told;
use crate::stage::patience::awaiting;
use crate::stage::task::blocking;
use crate::world::World;

#[when(expr = "{word} begins to download {string}")]
async fn begins(world: &mut World, agent: String, url: String) {
    world.assert_own_url(&url);
    let kernel = world.own_host().await.expect("this step is about a team's own host").kernel;
    let client = blocking(|| Client::builder().build()).await.unwrap();
    let request = http::Request::get(url).body(Empty::<bytes::Bytes>::new()).unwrap();
    let sent = client.guard(&kernel).bind(Caller::new(&agent)).oneshot(request);
    let answer = match awaiting("the head of the reply", sent).await {
        Ok(response) => {
            let id = response.extensions().get::<CallInfo>().unwrap().call_id;
            world.download = Some(response.into_body());
            Answer::of(json!({"status": "running", "call_id": id}).to_string())
        }
        Err(error) => told(Err(error)),
    };
    world.hear(&agent, answer);
}

#[when(regex = "^([a-z]+) (finishes|drops) the download$")]
async fn ends(world: &mut World, agent: String, verb: String) {
    assert_eq!(world.call("call").agent, agent);
    let body = world.download.take().expect("no download is under way");
    if verb == "finishes" {
        awaiting("the end of the download", body.collect()).await.unwrap();
    }
}
