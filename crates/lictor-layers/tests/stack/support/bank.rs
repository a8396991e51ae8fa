//! A sample capability, and the raw service behind it.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use lictor_core::store::{Backend, Detail};
use lictor_core::{BoxError, CallState, Capability, EffectKind, Failure, Refusal, Secrets, Unit};
use lictor_layers::{
    Context, Description, Finding, Guardable, Kernel, Network, Opened, Outcome, Secret,
};
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use tower::util::BoxCloneSyncService;

#[derive(Clone, Debug)]
pub(crate) struct Payment {
    pub(crate) to: String,
    pub(crate) amount: i64,
    pub(crate) memo: String,
    pub(crate) effect: EffectKind,
    pub(crate) credential: String,
}

pub(crate) fn pay(to: &str, amount: i64) -> Payment {
    let (to, effect) = (to.to_owned(), EffectKind::Irreversible);
    Payment { to, amount, memo: String::new(), effect, credential: String::new() }
}

/// What the raw service does with a payment. Only when it declines is nobody paid.
#[derive(Clone, Copy, Default)]
pub(crate) enum Conduct {
    #[default]
    Answer,
    AnswerAfter(Duration),
    Decline,
    BreakOff,
    Panic,
}

/// The world outside, which tests set up and look at.
#[derive(Default)]
pub(crate) struct Outside {
    pub(crate) conduct: Conduct,
    /// A fact about every payment.
    pub(crate) rate: i64,
    pub(crate) is_private: bool,
    /// What the bank says of a payment whose outcome is unknown.
    pub(crate) happened: Option<bool>,
    pub(crate) secret: Option<Secret>,
    pub(crate) lookups: u32,
    pub(crate) received: Vec<Payment>,
    /// How many payments arrived while the store did not have them as running.
    pub(crate) unjournaled: u32,
}

#[derive(Clone)]
pub(crate) struct Bank {
    outside: Arc<Mutex<Outside>>,
    secrets: Secrets,
    store: Arc<dyn Backend>,
}

impl Bank {
    pub(crate) fn new(kernel: &Kernel, store: &Arc<dyn Backend>) -> Self {
        Self { outside: Arc::default(), secrets: kernel.secrets().clone(), store: store.clone() }
    }

    pub(crate) fn outside(&self) -> MutexGuard<'_, Outside> {
        self.outside.lock().unwrap()
    }

    /// Who has been paid, in order, with a space between them.
    pub(crate) fn paid(&self) -> String {
        self.outside().received.iter().map(|payment| &*payment.to).collect::<Vec<_>>().join(" ")
    }

    pub(crate) fn teller(&self) -> BoxCloneSyncService<Opened<Self>, String, BoxError> {
        let bank = self.clone();
        BoxCloneSyncService::new(tower::service_fn(move |opened| bank.clone().serve(opened)))
    }

    /// Quotes the credential in whatever it answers, as a careless server would.
    async fn serve(self, opened: Opened<Self>) -> Result<String, BoxError> {
        let (payment, call) = opened.into_parts();
        let stored = self.store.call(call.call_id(), Detail::Bare).await?;
        let is_open = stored.is_some_and(|call| call.state == CallState::Running);
        self.outside().unjournaled += u32::from(!is_open);

        let words = format!("{}{}{}", payment.to, payment.memo, payment.credential);
        let conduct = self.outside().conduct;
        if !matches!(conduct, Conduct::Decline) {
            self.outside().received.push(payment);
        }
        match conduct {
            Conduct::Answer => {}
            Conduct::AnswerAfter(delay) => tokio::time::sleep(delay).await,
            Conduct::Decline => return Err(Failure::new("declined", words).into()),
            Conduct::BreakOff => return Err(words.into()),
            Conduct::Panic => panic!("the teller fell over"),
        }
        Ok(words)
    }
}

impl Guardable for Bank {
    type Request = Payment;
    type Response = String;
    const NAME: &'static str = "bank";

    async fn describe(
        &self,
        payment: &mut Payment,
        _: Context<'_>,
    ) -> Result<Description, Refusal> {
        if payment.amount <= 0 {
            return Err(Refusal::invalid("The amount must be above zero."));
        }
        payment.to.make_ascii_lowercase();
        let arguments = json!({"to": payment.to, "amount": payment.amount, "memo": payment.memo});
        Ok(Description::new(payment.effect, arguments)
            .needs(Capability::new("bank:pay", &payment.to))
            .facts(json!({"rate": self.outside().rate}))
            .costs_at_most(Unit::USD, payment.amount.into())
            .holds_while_parked())
    }

    async fn locate(&self, _: &mut Payment) -> Result<Network, Refusal> {
        let mut outside = self.outside();
        outside.lookups += 1;
        Ok(if outside.is_private { Network::Private } else { Network::Public })
    }

    async fn add_credentials(&self, payment: &mut Payment) -> Result<(), Failure> {
        let Some(secret) = self.outside().secret.clone() else { return Ok(()) };
        let revealed = secret.reveal(&self.secrets).await;
        let value = revealed.map_err(|error| Failure::new("no_credential", error.to_string()))?;
        payment.credential = format!(" {}", value.expose_secret());
        Ok(())
    }

    fn store(&self, receipt: &String) -> Outcome {
        Outcome::of(receipt)
    }

    fn restore(&self, result: Value) -> Option<String> {
        serde_json::from_value(result).ok()
    }

    async fn reconcile(&self, _: &Payment) -> Finding<String> {
        match self.outside().happened {
            Some(true) => Finding::Happened("found on the statement".into()),
            Some(false) => Finding::DidNotHappen,
            None => Finding::Unknown,
        }
    }
}
