//! Where people decide calls and read the books.

mod approvals;
mod mandates;
mod remember;
mod suspensions;

use lictor_core::journal::{BrokenChain, Payload, Verified, Verifier};
use lictor_core::store::{
    Conflict, Credit, Item, Page, Pending, RecordFilter, Resolution, Ruling, StoreError,
};
use lictor_core::{Balance, CallId, Cost, Decimal, Grant, GrantId, Person, Role, Unit};
use lictor_policy::Caller;
use serde::de::DeserializeOwned;
use serde_json::json;

pub use self::approvals::{Decision, PendingCall};
pub use self::mandates::MandateTerms;
pub use self::remember::Remember;
use crate::{Kernel, payload};

const PAGE: u32 = 100;

/// The people's side of a [`Kernel`]. It trusts each [`Person`] that it is given, so the host must
/// have authenticated them.
#[derive(Clone, Debug)]
pub struct Desk {
    kernel: Kernel,
}

/// Why the desk did not do as it was asked.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DeskError {
    /// There is no such call, grant or mandate.
    #[error("there is nothing with that id")]
    NotFound,
    /// This person may not.
    #[error("{0}")]
    Forbidden(String),
    /// What was asked is malformed.
    #[error("{0}")]
    Invalid(String),
    /// The call is not, or is no longer, as the person saw it.
    #[error("{0}")]
    Conflict(String),
    /// The store did not confirm it. It is safe to ask again.
    #[error("the store is unavailable: {0}")]
    Store(#[from] StoreError),
}

#[doc(hidden)]
impl From<Conflict> for DeskError {
    fn from(conflict: Conflict) -> Self {
        match conflict {
            Conflict::NotFound => Self::NotFound,
            Conflict::State(why) => Self::Conflict(why),
        }
    }
}

impl Desk {
    pub(crate) fn new(kernel: Kernel) -> Self {
        Self { kernel }
    }

    /// Says what became of a call whose outcome is unknown. If it happened it is completed; if
    /// not, its key may run again. It takes an operator.
    pub async fn resolve(
        &self,
        person: &Person,
        call: CallId,
        happened: bool,
        reason: Option<&str>,
    ) -> Result<(), DeskError> {
        require(person, &[Role::Operator])?;
        let (name, verdict) = (person.name(), if happened { "happened" } else { "did not happen" });
        let mut message = format!("{name} found that it {verdict}. {}", reason.unwrap_or_default());
        payload::tidy_message(&mut message, &self.kernel.secrets().scrubber());
        let payload = Payload::seal(&json!({"message": message.trim_end()}));
        let resolution = Resolution { call, person: Some(name.to_owned()), happened, payload };
        self.change(self.kernel.store().resolve(resolution)).await.map(drop)
    }

    /// A page of the remembered grants that can still be used, oldest first. Pass a page's `next`
    /// for the rest.
    pub async fn grants(&self, after: Option<GrantId>) -> Result<Page<Grant, GrantId>, DeskError> {
        let all = self.read(self.kernel.store().grants(None)).await?;
        let mut later = all.into_iter().filter(|grant| Some(grant.id) > after);
        let page = Vec::from_iter(later.by_ref().take(PAGE as usize));
        let next = later.next().and(page.last()).map(|grant| grant.id);
        Ok(Page::new(page, next))
    }

    /// Ends a remembered grant. It takes an approver or an operator.
    pub async fn revoke_grant(&self, person: &Person, grant: GrantId) -> Result<Grant, DeskError> {
        require(person, &[Role::Approver, Role::Operator])?;
        let revoked =
            self.change(self.kernel.store().revoke(grant, person.name().to_owned())).await;
        self.kernel.announce_withdrawal();
        revoked
    }

    /// Where each budget stands, for one agent or for all. This is advice: by the time it is read,
    /// another call may have taken what was left.
    pub async fn balances(&self, agent: Option<&str>) -> Result<Vec<Balance>, DeskError> {
        let accounts = self.read(self.kernel.store().accounts()).await?;
        Ok(self.kernel.policy().balances(self.kernel.store().now(), &accounts, agent))
    }

    /// Where each budget that binds this caller stands, its run's and its mandates' included.
    pub async fn balances_of(&self, caller: &Caller) -> Result<Vec<Balance>, DeskError> {
        let accounts = self.read(self.kernel.store().accounts()).await?;
        Ok(self.kernel.policy().balances_of(self.kernel.store().now(), &accounts, caller))
    }

    /// Gives back part of what a call was charged, as for a refund. Credits never add up to more
    /// than the charge.
    pub async fn credit(
        &self,
        call: CallId,
        unit: Unit,
        amount: Decimal,
        reason: &str,
    ) -> Result<(), DeskError> {
        if amount <= Decimal::ZERO {
            return Err(DeskError::Invalid("a credit must be above zero".into()));
        }
        let payload = payload::message(reason, &self.kernel.secrets().scrubber());
        let credit = Credit { call, cost: Cost { unit, amount }, payload };
        self.change(self.kernel.store().credit(credit)).await
    }

    /// The next few of the journal's records after `seq`, each as a line of JSON. There are no
    /// gaps, so add the count to `seq` for the next page. Empty at the end.
    pub async fn journal(&self, seq: u64) -> Result<Vec<String>, DeskError> {
        let after = i64::try_from(seq).unwrap_or(i64::MAX);
        let filter = RecordFilter { after, ..RecordFilter::default() };
        let entries = self.read(self.kernel.store().records(filter)).await?;
        Ok(entries.iter().map(|entry| entry.line().to_string()).collect())
    }

    /// Checks the whole chain. The outer error means that it could not be read.
    pub async fn verify(&self) -> Result<Result<Verified, BrokenChain>, DeskError> {
        let (mut verifier, mut seq) = (Verifier::default(), 0);
        loop {
            let lines = self.journal(seq).await?;
            if lines.is_empty() {
                return Ok(Ok(verifier.finish()));
            }
            if let Err(broken) = lines.iter().try_for_each(|line| verifier.check(line)) {
                return Ok(Err(broken));
            }
            seq += lines.len() as u64;
        }
    }

    async fn rule(&self, ruling: Ruling, person: Option<&Person>) -> Result<(), DeskError> {
        let by = person.map(|person| (person.name().to_owned(), person.authentication()));
        let ruled = self.change(self.kernel.store().rule(ruling, by)).await;
        self.kernel.announce_withdrawal();
        ruled
    }

    async fn read<T>(&self, pending: Pending<T>) -> Result<T, DeskError> {
        Ok(self.kernel.wait_for_store(pending).await?)
    }

    async fn change<T>(&self, pending: Pending<Result<T, Conflict>>) -> Result<T, DeskError> {
        Ok(self.read(pending).await??)
    }
}

fn contents<T: DeserializeOwned>(item: Item) -> Result<T, DeskError> {
    Ok(serde_json::from_value(item.value).map_err(StoreError::new)?)
}

fn require(person: &Person, roles: &[Role]) -> Result<(), DeskError> {
    if roles.iter().any(|&role| person.has(role)) {
        return Ok(());
    }
    let roles: Vec<_> = roles.iter().map(Role::to_string).collect();
    Err(DeskError::Forbidden(format!("{} needs the role {}", person.name(), roles.join(" or "))))
}
