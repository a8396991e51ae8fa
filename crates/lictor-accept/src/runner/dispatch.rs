//! The one step that cucumber is given. It fills in placeholders, finds the real step, bounds its
//! time, and adds the hosts' logs to a failure. A sentence with no meaning fails here.

use std::any::Any;
use std::panic::AssertUnwindSafe;
use std::sync::LazyLock;
use std::time::Duration;

use cucumber::World as _;
use cucumber::gherkin::{Step, StepType};
use cucumber::step::{Collection, Context, WithContext};
use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use regex::Regex;
use tokio::time::timeout;

use crate::world::World;

/// Longer than any wait inside a step, so that the wait's own message is the one that is seen.
const STEP_LIMIT: Duration = Duration::from_secs(90);

static STEPS: LazyLock<Collection<World>> = LazyLock::new(World::collection);

pub(super) fn collection() -> Collection<World> {
    let any = || Regex::new("^").unwrap();
    let steps = Collection::new().given(None, any(), dispatch).when(None, any(), dispatch);
    steps.then(None, any(), dispatch)
}

fn dispatch(world: &mut World, Context { step, .. }: Context) -> LocalBoxFuture<'_, ()> {
    Box::pin(async move {
        let attempt = AssertUnwindSafe(perform(world, step)).catch_unwind();
        let why = match timeout(STEP_LIMIT, attempt).await {
            Ok(Ok(())) => return,
            Ok(Err(panic)) => message(&*panic),
            Err(_) => format!("the step did not end within {STEP_LIMIT:?}"),
        };
        panic!("{why}{}", world.logs_for_a_failure().await);
    })
}

async fn perform(world: &mut World, mut step: Step) {
    let cells = step.table.iter_mut().flat_map(|table| table.rows.iter_mut().flatten());
    for text in cells.chain([&mut step.value]).chain(&mut step.docstring) {
        *text = world.fill_in(text).await;
    }
    let (function, _, _, context) = find(&step).expect("this step is not defined");
    function(world, context).await;
}

/// Whatever can be done in a When can also set the scene in a Given.
fn find(step: &Step) -> Option<WithContext<'static, World>> {
    let find = |step: &Step| STEPS.find(step).unwrap_or_else(|ambiguous| panic!("{ambiguous}"));
    let as_action = || find(&Step { ty: StepType::When, ..step.clone() });
    find(step).or_else(|| (step.ty == StepType::Given).then(as_action).flatten())
}

pub(super) fn message(panic: &(dyn Any + Send)) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("it panicked").to_owned()
}
