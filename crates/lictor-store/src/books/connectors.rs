//! Making and revoking connector addresses.

use lictor_core::Digest;
use lictor_core::journal::{Kind, Record};
use lictor_core::store::{Conflict, Connector};

use super::{Books, Result};

impl Books<'_> {
    pub(crate) fn connect(&mut self, agent: &str, hash: Digest, person: &str) -> Result<Connector> {
        drop(self.disconnect(agent, person)?);
        let connector =
            Connector { agent: agent.into(), hash, person: person.into(), created_at: self.now };
        self.tables.put_connector(&connector)?;
        self.note_connector(Kind::ConnectorCreated, agent, person)?;
        Ok(connector)
    }

    pub(crate) fn disconnect(
        &mut self,
        agent: &str,
        person: &str,
    ) -> Result<Result<Connector, Conflict>> {
        let Some(connector) = self.tables.take_connector(agent)? else {
            return Ok(Err(Conflict::NotFound));
        };
        self.note_connector(Kind::ConnectorRevoked, agent, person)?;
        Ok(Ok(connector))
    }

    fn note_connector(&mut self, kind: Kind, agent: &str, person: &str) -> Result<()> {
        let record = Record { kind, agent: Some(agent), person: Some(person), ..Record::default() };
        self.append(record, None).map(drop)
    }
}
