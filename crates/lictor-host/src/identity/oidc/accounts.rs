//! Which person a provider's account is, and with which roles.

use std::collections::BTreeMap;

use lictor_core::{Authentication, Person, Role};
use serde_json::Value;

use super::SignInError;
use crate::identity::claims;

/// No name in `[people]` has a colon, so no account can pass for one of them.
const UNDECLARED: &str = "oidc:";
const LONGEST_NAME: usize = 255;
const EMAIL: &str = "email";
const EMAIL_VERIFIED: &str = "email_verified";

#[derive(Clone, Debug)]
pub(crate) struct Accounts {
    pub(crate) name_claim: String,
    pub(crate) roles_claim: String,
    /// The values of that claim that give each role.
    pub(crate) roles: Vec<(Role, Vec<String>)>,
    /// Those of `[people]` who have an account, by its [`normal`](Self::normal) name.
    pub(crate) declared: BTreeMap<String, Person>,
}

impl Accounts {
    /// Providers differ on the case of an address. Any other name is taken as it is.
    pub(crate) fn normal(&self, name: &str) -> String {
        if self.name_claim == EMAIL { name.to_ascii_lowercase() } else { name.to_owned() }
    }

    /// Whether there is nothing more to ask the provider for.
    pub(super) fn has_all_in(&self, claims: &Value) -> bool {
        let has = |path: &str| claims::find(claims, path).is_some();
        has(&self.name_claim)
            && (self.name_claim != EMAIL || has(EMAIL_VERIFIED))
            && (self.roles.is_empty() || has(&self.roles_claim))
    }

    pub(super) fn person(&self, claims: &Value) -> Result<Person, SignInError> {
        let account = self.account(claims).map_err(SignInError::Refused)?;
        let (declared, listed) =
            (self.declared.get(&account), claims::listed(claims, &self.roles_claim));
        let is_claimed = |role: Role| {
            let values = self.roles.iter().filter(|(given, _)| *given == role);
            values.flat_map(|(_, values)| values).any(|value| listed.contains(&value.as_str()))
        };
        let mut roles = vec![Role::Approver, Role::Operator, Role::Auditor];
        roles.retain(|role| is_claimed(*role) || declared.is_some_and(|person| person.has(*role)));
        if roles.is_empty() {
            return Err(SignInError::Refused(format!(
                "{account} has no role on this host. Its operator can give one, in oidc.roles or \
                under [people]."
            )));
        }
        let name = declared.map_or(format!("{UNDECLARED}{account}"), |one| one.name().to_owned());
        Ok(Person::new(name, roles).authenticated_by(Authentication::Oidc))
    }

    fn account(&self, claims: &Value) -> Result<String, String> {
        let claim = &self.name_claim;
        let name = claims::find(claims, claim).and_then(Value::as_str).ok_or_else(|| {
            format!("The identity provider gave no {claim}. Check oidc.scopes and oidc.name_claim.")
        })?;
        // The name stands in the journal and in logs, where it must read as what it is.
        let is_visible = |letter: char| letter.is_ascii_graphic() || letter.is_alphanumeric();
        if !(1..=LONGEST_NAME).contains(&name.len()) || !name.chars().all(is_visible) {
            return Err(format!("The account's {claim} is too long, or has a space or a symbol."));
        }
        let is_verified = claims[EMAIL_VERIFIED] == true || claims[EMAIL_VERIFIED] == "true";
        if claim == EMAIL && !is_verified {
            return Err(format!("The identity provider has not verified the address {name}."));
        }
        Ok(self.normal(name))
    }
}

/// Adds the claims that the ID token lacks.
pub(super) fn add_userinfo(claims: &mut Value, userinfo: Value) -> Result<(), SignInError> {
    let is_same_account = userinfo["sub"] == claims["sub"];
    let (true, Some(claims), Value::Object(mut more)) =
        (is_same_account, claims.as_object_mut(), userinfo)
    else {
        return Err(SignInError::Refused("The provider described another account.".into()));
    };
    // That one address is verified says nothing of another.
    match claims.get(EMAIL) {
        None => drop(claims.remove(EMAIL_VERIFIED)),
        email if email != more.get(EMAIL) => drop(more.remove(EMAIL_VERIFIED)),
        Some(_) => {}
    }
    for (name, value) in more {
        claims.entry(name).or_insert(value);
    }
    Ok(())
}
