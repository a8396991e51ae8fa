//! Ends a stream when its permission does.

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use lictor_core::Refusal;

use crate::Body;
use crate::body::{NextFrame, Source};
use crate::broken::Broken;

pub(super) fn until(withdrawn: impl Future<Output = Refusal> + Send + 'static, body: Body) -> Body {
    let size = body.size();
    Body::from_source(Revocable { body, withdrawn: withdrawn.boxed() }, size)
}

struct Revocable {
    body: Body,
    withdrawn: BoxFuture<'static, Refusal>,
}

impl Source for Revocable {
    async fn next_frame(&mut self) -> NextFrame {
        tokio::select! {
            biased;
            refusal = &mut self.withdrawn => {
                let message = format!("Its permission was withdrawn: {}", refusal.message);
                Err(Broken::boxed(refusal.code.as_str(), message))
            }
            frame = self.body.next_frame() => frame,
        }
    }
}
