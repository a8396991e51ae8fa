//! A sample tool that makes a child call: it declares one order, and places one.

use lictor::{
    BoxError, Capability, Context, Description, EffectKind, Guardable, Guarded, Opened, Options,
    Outcome, Refusal,
};
use serde_json::{Value, json};

use super::orders::{self, Orders};

pub(super) const ACTION: &str = "errand:run";

#[derive(Clone, Default)]
pub(crate) struct Errand {
    pub(crate) declares: String,
    pub(crate) orders: String,
    pub(crate) calls_itself_a_read: bool,
}

impl Errand {
    /// The raw service. Its result is what its order was told.
    pub(super) async fn run(
        self,
        opened: Opened<Self>,
        orders: Guarded<Orders>,
    ) -> Result<Value, BoxError> {
        let ((), parent) = opened.into_parts();
        let told = super::told(orders.bind_child(&parent).send(self.orders, Options::new()).await);
        Ok(json!({"order": told.gist()}))
    }
}

impl Guardable for Errand {
    type Request = ();
    type Response = Value;
    const NAME: &'static str = "errands";

    async fn describe(&self, (): &mut (), _: Context<'_>) -> Result<Description, Refusal> {
        let effect =
            if self.calls_itself_a_read { EffectKind::Read } else { EffectKind::Irreversible };
        let order = Capability::new(orders::ACTION, &self.declares);
        let errand = Description::new(effect, json!({})).needs(Capability::new(ACTION, "errand"));
        Ok(errand.delegates(order, json!({"item": self.declares})))
    }

    fn store(&self, result: &Value) -> Outcome {
        Outcome::of(result)
    }

    fn restore(&self, result: Value) -> Option<Value> {
        Some(result)
    }
}
