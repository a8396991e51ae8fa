//! Sign-ins. The store has only the hash of each cookie, and any process that shares it serves them.

use std::time::Duration;

use lictor_core::journal::Kind;
use lictor_core::store::{Edit, Event, Expected, Item, Shelf};
use lictor_core::{Authentication, Digest, DigestKey, Person, Role, Timestamp, later, random};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Arrival, Cookie};
use crate::console::{EVERYONE, Fault};

const SESSIONS: Shelf = Shelf("sessions");
/// A session's use is noted this often at most, so that reading a page seldom writes.
const NOTED_EVERY: Duration = Duration::from_mins(1);

#[derive(Deserialize, Serialize)]
struct Session {
    person: String,
    authentication: Authentication,
    /// Those that a provider's claim gave. A token's are read from the configuration each time.
    roles: Vec<Role>,
    started_at: Timestamp,
    used_at: Timestamp,
    /// A MAC of the session and of what admitted its person. It no longer fits once that changes.
    seal: Digest,
}

/// Stores and journals a sign-in, in place of the browser's last. Gives its cookie.
pub(in crate::console) async fn start(arrival: &Arrival, person: &Person) -> Result<String, Fault> {
    let (cookie, now) = (hex::encode(random::<32>()), arrival.store().now());
    let mut session = Session {
        person: person.name().to_owned(),
        authentication: person.authentication(),
        roles: EVERYONE.iter().copied().filter(|&role| person.has(role)).collect(),
        started_at: now,
        used_at: now,
        seal: Digest::default(),
    };
    let gone = || Fault::forbidden("The configuration has just changed. Sign in again.");
    (session.seal, _) = session.standing(arrival, &cookie).await?.ok_or_else(gone)?;
    let event = Event {
        kind: Kind::SignedIn,
        person: Some(session.person.clone()),
        authentication: Some(session.authentication),
        ..Event::default()
    };
    let put = Edit::Put(SESSIONS, session.item(arrival, &cookie), Expected::Anything);
    let edits = ending(arrival).into_iter().chain([put, Edit::Record(event)]).collect();
    arrival.wait(arrival.store().edit(edits)).await?;
    Ok(cookie)
}

pub(in crate::console) async fn end(arrival: &Arrival) -> Result<(), Fault> {
    arrival.wait(arrival.store().edit(Vec::from_iter(ending(arrival)))).await.map(drop)
}

/// Who this browser is signed in as, with the roles that they have now.
pub(in crate::console) async fn person(arrival: &Arrival) -> Result<Option<Person>, Fault> {
    let Some(cookie) = arrival.cookie(Cookie::Session) else { return Ok(None) };
    let Some(item) = arrival.wait(arrival.store().item(SESSIONS, key(cookie))).await? else {
        return Ok(None);
    };
    let Ok(mut session) = Session::deserialize(&item.value) else { return Ok(None) };
    let now = arrival.store().now();
    let standing = session.standing(arrival, cookie).await?;
    let Some((_, person)) =
        standing.filter(|(seal, _)| *seal == session.seal && now < session.ends_at(arrival))
    else {
        return end(arrival).await.map(|()| None);
    };
    let every = NOTED_EVERY.min(arrival.host.current().console.settings.session_idle / 10);
    if !arrival.is_background() && later(session.used_at, every) <= now {
        session.used_at = now;
        // By version, so that a sign-out meanwhile stands.
        let put =
            Edit::Put(SESSIONS, session.item(arrival, cookie), Expected::Version(item.version));
        arrival.wait(arrival.store().edit(vec![put])).await?;
    }
    Ok(Some(person))
}

impl Session {
    fn ends_at(&self, arrival: &Arrival) -> Timestamp {
        let settings = arrival.host.current().console.settings;
        later(self.started_at, settings.session_lifetime)
            .min(later(self.used_at, settings.session_idle))
    }

    fn item(&self, arrival: &Arrival, cookie: &str) -> Item {
        Item::new(key(cookie), json!(self)).expires_at(self.ends_at(arrival))
    }

    /// The seal that it would be given now, and its person, if the configuration still admits them.
    async fn standing(
        &self,
        arrival: &Arrival,
        cookie: &str,
    ) -> Result<Option<(Digest, Person)>, Fault> {
        let key = DigestKey::new(&arrival.host.key("console session").await?);
        Ok(self.grounds(arrival).map(|(grounds, person)| {
            let sealed = json!([cookie, self.person, self.roles, self.started_at, grounds]);
            (
                key.digester("session").json(&sealed).finish(),
                person.authenticated_by(self.authentication),
            )
        }))
    }

    /// All in the configuration that this sign-in rests on.
    fn grounds(&self, arrival: &Arrival) -> Option<(Value, Person)> {
        let current = arrival.host.current();
        if self.authentication != Authentication::Oidc {
            let (token, person) = current.identities.person(&self.person)?;
            return Some((json!(token), person.clone()));
        }
        let provider = current.console.provider.as_ref()?;
        let accounts = &provider.accounts;
        let declared = accounts.declared.iter().find(|(_, one)| one.name() == self.person);
        let declared = declared.map(|(account, one)| {
            (account, Vec::from_iter(EVERYONE.iter().filter(|&&role| one.has(role))))
        });
        let claims = json!([accounts.name_claim, accounts.roles_claim, accounts.roles]);
        let grounds = json!([provider.provider.issuer, provider.client_id, claims, declared]);
        Some((grounds, Person::new(&self.person, self.roles.clone())))
    }
}

fn ending(arrival: &Arrival) -> Option<Edit> {
    arrival
        .cookie(Cookie::Session)
        .map(|cookie| Edit::Remove(SESSIONS, key(cookie), Expected::Anything))
}

fn key(cookie: &str) -> String {
    Digest::of(cookie).to_string()
}
