//! Brings the ledger into line with the receipts, whatever cut a call short.

use std::time::Duration;

use lictor_core::journal::{Kind, Payload};
use lictor_core::store::{
    CallFilter, Detail, Edit, Expected, Item, ItemFilter, Resolution, Search, StoreError,
};
use lictor_core::{Call, CallId, CallState, later};
use lictor_layers::DeskError;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Books;
use super::transaction::{Due, RECEIPTS, Receipt};
use crate::Tools;

const BETWEEN_ROUNDS: Duration = Duration::from_millis(500);
/// How long a credit waits for the call that it is about to close.
const CLOSING_WAIT: Duration = Duration::from_secs(3);
/// How long a receipt's place stays taken, against a process that was wrongly thought dead.
const FENCE_LASTS: Duration = Duration::from_hours(7 * 24);

type Result<T> = std::result::Result<T, StoreError>;

/// Settles what earlier processes left, and goes on doing so in the background until the drain.
pub async fn settle(tools: Tools) {
    let books = Books(tools);
    books.round().await;
    tokio::spawn(async move {
        let rounds = async {
            loop {
                tokio::time::sleep(BETWEEN_ROUNDS).await;
                books.round().await;
            }
        };
        tokio::select! {
            () = books.insides().draining() => {}
            () = rounds => {}
        }
    });
}

impl Books {
    async fn round(&self) {
        if let Err(error) = self.fence_unknown().await.and(self.clear_receipts().await) {
            tracing::debug!(%error, "could not settle the transactions; trying again");
        }
    }

    /// A transactional call that is unknown and has no receipt did not happen, and now never will.
    async fn fence_unknown(&self) -> Result<()> {
        let (insides, store) = (self.insides(), self.insides().store());
        let state = Some(CallState::Unknown);
        let mut filter = CallFilter { state, limit: 200, ..CallFilter::default() };
        let is_transactional = |call: &&Call| {
            let tool = call.tool.as_ref().and_then(|name| self.0.find(name));
            tool.is_some_and(|tool| tool.is_transactional)
        };
        loop {
            let page = insides.wait(store.calls(filter.clone())).await?;
            for call in page.items.iter().filter(is_transactional) {
                let fence = Item::new(call.id.to_string(), Value::Null);
                let fence = fence.expires_at(later(self.now(), FENCE_LASTS));
                let fence = Edit::Put(RECEIPTS, fence, Expected::Nothing);
                insides.wait(store.edit(vec![fence])).await?;
            }
            filter.after = page.next;
            if filter.after.is_none() {
                return Ok(());
            }
        }
    }

    async fn clear_receipts(&self) -> Result<()> {
        let (insides, mut filter) = (self.insides(), ItemFilter::on(RECEIPTS));
        let mut cleared = Ok(());
        loop {
            let page = insides.wait(insides.store().items(filter.clone())).await?;
            for item in page.items {
                cleared = cleared.and(self.clear(item).await);
            }
            filter.after = page.next;
            if filter.after.is_none() {
                return cleared;
            }
        }
    }

    async fn clear(&self, mut item: Item) -> Result<()> {
        let (insides, store) = (self.insides(), self.insides().store());
        let id = item.key.parse().map_err(StoreError::new)?;
        let call = insides.wait(store.call(id, Detail::Bare)).await?;
        let Some(call) = call.filter(|call| call.state.is_over()) else { return Ok(()) };
        let receipt = Option::<Receipt>::deserialize(&item.value).map_err(StoreError::new)?;
        let Some(mut receipt) = receipt else {
            let message = "The host stopped before this call changed anything. Send it again.";
            return self.resolve(&call, false, json!({"message": message})).await;
        };
        // One instance at a time pays, or two could each find a credit missing and make it.
        if let Some(other) = receipt.instance.filter(|&other| Some(other) != store.instance()) {
            let expected = Expected::Version(item.version);
            receipt.instance = store.instance();
            item = Item::new(item.key, json!(receipt));
            let claim = vec![Edit::Put(RECEIPTS, item.clone(), expected)];
            let is_alive = insides.wait(store.is_alive(other)).await?;
            if is_alive || !insides.wait(store.edit(claim)).await? {
                return Ok(());
            }
        }
        self.pay(id, &receipt.dues).await?;
        self.resolve(&call, true, json!({"result": receipt.result})).await?;
        let removal = Edit::Remove(RECEIPTS, item.key, Expected::Version(item.version));
        insides.wait(store.edit(vec![removal])).await.map(drop)
    }

    async fn resolve(&self, call: &Call, happened: bool, fields: Value) -> Result<()> {
        if call.state != CallState::Unknown {
            return Ok(());
        }
        let payload = Payload::seal(&fields);
        let resolution = Resolution { call: call.id, person: None, happened, payload };
        // A conflict means that someone else has resolved it.
        self.insides().wait(self.insides().store().resolve(resolution)).await.map(drop)
    }

    /// Does what the call `by` still owes. Doing it again changes nothing.
    pub(super) async fn pay(&self, by: CallId, dues: &[Due]) -> Result<()> {
        let (insides, desk) = (self.insides(), self.0.kernel.desk());
        for (place, due) in dues.iter().enumerate() {
            match due {
                Due::Withdrawal(call) => drop(insides.wait(insides.store().withdraw(*call)).await?),
                Due::Credit { call, unit, amount, reason } => {
                    let mark = format!("Credit {} of call {by}", place + 1);
                    if self.is_credited(*call, &mark).await? {
                        continue;
                    }
                    self.until_charged(*call).await?;
                    let reason = format!("{mark}: {reason}");
                    match desk.credit(*call, unit.clone(), *amount, &reason).await {
                        Ok(()) => {}
                        Err(DeskError::Store(error)) => return Err(error),
                        Err(why) => tracing::warn!("call {by} could not credit call {call}: {why}"),
                    }
                }
            }
        }
        Ok(())
    }

    async fn is_credited(&self, call: CallId, mark: &str) -> Result<bool> {
        let (call, kinds, text) = (Some(call), vec![Kind::Credited], Some(mark.into()));
        let search = Search { call, kinds, text, limit: 1, ..Search::default() };
        Ok(!self.insides().wait(self.insides().store().search(search)).await?.items.is_empty())
    }

    /// A call's records can be read a moment before its charge is final.
    async fn until_charged(&self, id: CallId) -> Result<()> {
        let insides = self.insides();
        let Some(call) = insides.wait(insides.store().call(id, Detail::Bare)).await? else {
            return Ok(());
        };
        let is_final = |call: &Call| call.state.is_over() && call.state != CallState::Unknown;
        match is_final(&insides.until(call, CLOSING_WAIT, is_final).await) {
            true => Ok(()),
            false => Err(StoreError::new(format!("call {id} has no final charge to credit yet"))),
        }
    }
}
