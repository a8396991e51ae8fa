//! The switch that stops an agent.

use lictor_core::store::{ItemFilter, Ruling, Shelf};
use lictor_core::{Person, Role, Suspension};

use super::{Desk, DeskError, contents, require};
use crate::payload;

impl Desk {
    /// Refuses all that an agent sends, in every process that shares the store, and ends its open
    /// streams and commands. Its parked calls stay parked, and are refused if they are approved
    /// meanwhile. It takes an operator or an approver.
    pub async fn suspend(
        &self,
        person: &Person,
        agent: &str,
        reason: Option<&str>,
    ) -> Result<(), DeskError> {
        require(person, &[Role::Operator, Role::Approver])?;
        let (mut reason, scrubber) = (reason.map(str::to_owned), self.kernel.secrets().scrubber());
        reason.iter_mut().for_each(|reason| payload::tidy_message(reason, &scrubber));
        let now = self.kernel.store().now();
        let suspension = Suspension::new(agent.into(), person.name().into(), reason, now);
        self.rule(Ruling::Suspend(suspension), Some(person)).await
    }

    /// Lifts a suspension. It takes an operator.
    pub async fn reinstate(&self, person: &Person, agent: &str) -> Result<(), DeskError> {
        require(person, &[Role::Operator])?;
        self.rule(Ruling::Reinstate(agent.into()), Some(person)).await
    }

    /// The suspended agents, in order of name.
    pub async fn suspensions(&self) -> Result<Vec<Suspension>, DeskError> {
        let filter = ItemFilter { limit: u32::MAX, ..ItemFilter::on(Shelf::SUSPENSIONS) };
        self.read(self.kernel.store().items(filter))
            .await?
            .items
            .into_iter()
            .map(contents)
            .collect()
    }
}
