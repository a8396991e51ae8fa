//! The credentials that seats name. No other request may carry one, or it would get round a budget.

use std::collections::BTreeMap;

use lictor_core::{Action, sabotage};
use lictor_http::Credential;
use lictor_layers::Secret;
use lictor_model::{Api, Endpoint, Seat};
use lictor_policy::{Pattern, normalise_url};
use url::Url;

use crate::config::credentials::{self, Bound};
use crate::config::layers::Layers;
use crate::config::references::References;
use crate::config::schema::{self, Settings};
use crate::config::values::Reference;
use crate::config::{ConfigError, members, wording};

const THIS_MACHINE: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

/// Takes the seats' credentials out of those that ordinary requests get.
pub(in crate::config) fn set_apart(
    settings: &mut Settings,
    layers: &Layers,
) -> Result<BTreeMap<String, schema::Credential>, ConfigError> {
    // First, or the credential that was meant would be faulted for having no `for`.
    let known = Vec::from_iter(settings.credentials.keys().map(String::as_str));
    for (seat, written) in &settings.seats {
        if let Some(name) = written.credential.as_deref().filter(|name| !known.contains(name)) {
            let fix = match wording::slip_for(name, &known) {
                Some(meant) => format!("did you mean {meant:?}?"),
                None => "write the NAME of a [credentials.NAME]".into(),
            };
            // Not quoted: a common mistake is to write the key itself here.
            let message = format!("there is no such credential; {fix}");
            return Err(layers.mistake(&["seats", seat, "credential"], message));
        }
    }
    let named = settings.seats.values().filter_map(|seat| seat.credential.as_ref());
    Ok(named.filter_map(|name| settings.credentials.remove_entry(name)).collect())
}

pub(super) struct Keys<'a> {
    seated: BTreeMap<&'a str, (&'a schema::Credential, Secret)>,
    ordinary: &'a BTreeMap<String, schema::Credential>,
}

impl<'a> Keys<'a> {
    /// Adds their secrets to those that the host scrubs.
    pub(super) fn read(
        settings: &'a Settings,
        written: &'a BTreeMap<String, schema::Credential>,
        bound: &mut Bound,
        references: &mut References<'_>,
    ) -> Result<Self, ConfigError> {
        let mut seated = BTreeMap::new();
        for (name, written) in written {
            members::check_name("credentials", name, references.places.layers)?;
            let secret = credentials::secret(name, written, references)?;
            bound.secrets.push(secret.clone());
            if let Reference::Env(variable) = &written.secret {
                bound.variables.push(variable.clone());
            }
            seated.insert(name.as_str(), (written, secret));
        }
        Ok(Self { seated, ordinary: &settings.credentials })
    }

    /// The credential of this name, as `seat` sends it. From here on, no ordinary credential that
    /// can reach the seat's provider works while it has the same value.
    pub(super) fn lend(
        &self,
        name: &str,
        seat: &Seat,
        bound: &mut Bound,
        layers: &Layers,
    ) -> Result<Credential, ConfigError> {
        let (written, secret) = &self.seated[name];
        let url = seat.url(match seat.api() {
            Api::Anthropic => Endpoint::Messages,
            _ => Endpoint::ChatCompletions,
        });
        let credential = build(name, written, secret, seat, &url, layers)?;
        if sabotage::bypassed("seat-credential") {
            bound.credentials.push(credential.clone());
            return Ok(credential);
        }
        for other in &mut bound.credentials {
            let patterns = self.ordinary.get(other.name()).map(|other| &other.destinations);
            if patterns.into_iter().flatten().any(|pattern| reaches(pattern, &url)) {
                other.never_equal_to(secret.clone());
            }
        }
        Ok(credential)
    }
}

fn build(
    name: &str,
    written: &schema::Credential,
    secret: &Secret,
    seat: &Seat,
    url: &Url,
    layers: &Layers,
) -> Result<Credential, ConfigError> {
    let is_bearer = |format: &str| format.starts_with("Bearer ");
    let header = match (&written.header, &written.format) {
        (Some(header), _) => header,
        (None, Some(format)) if is_bearer(format) => "authorization",
        (None, _) => seat.api().key_header().0,
    };
    let usual =
        if header.eq_ignore_ascii_case("authorization") { "Bearer {secret}" } else { "{secret}" };
    let provider = [url.origin().ascii_serialization()];
    let patterns =
        if written.destinations.is_empty() { &provider[..] } else { &written.destinations };
    let credential = Credential::builder(name, secret.clone(), patterns)
        .header(header)
        .format(written.format.as_deref().unwrap_or(usual))
        .allow_cleartext(written.allow_cleartext)
        .build()
        .map_err(|error| match error.field {
            "for" if written.destinations.is_empty() => {
                let fix = format!("{} in [credentials.{name}]", error.message);
                layers.mistake(&["seats", seat.name(), "base_url"], fix)
            }
            field => {
                let item = error.item.unwrap_or_default().to_string();
                layers.mistake(&["credentials", name, field, &item], error.message)
            }
        })?;
    let responses = seat.url(Endpoint::Responses);
    let urls = [url].into_iter().chain((seat.api() == Api::OpenAi).then_some(&responses));
    if urls.into_iter().any(|url| patterns.iter().any(|pattern| matches(pattern, url))) {
        return Ok(credential);
    }
    let fix = format!(
        "the seat {:?} is at {}, which this does not cover; remove it, since a seat's credential \
         goes only to its seat",
        seat.name(),
        provider[0]
    );
    Err(layers.mistake(&["credentials", name, "for"], fix))
}

/// Whether `pattern` covers any path at the provider, which spends on more than one.
fn reaches(pattern: &str, provider: &Url) -> bool {
    let origin = Vec::from_iter(pattern.splitn(4, '/').take(3)).join("/");
    let is_local = provider.host_str().is_some_and(|host| THIS_MACHINE.contains(&host));
    let alias = |host: &&str| {
        let mut url = provider.clone();
        is_local && url.set_host(Some(host)).is_ok() && matches(&origin, &url)
    };
    matches(&origin, provider) || THIS_MACHINE.iter().any(alias)
}

fn matches(pattern: &str, url: &Url) -> bool {
    let (pattern, url) = (Pattern::parse(&Action::HTTP_READ, pattern), normalise_url(url.as_str()));
    pattern.is_ok_and(|pattern| url.is_ok_and(|url| pattern.matches(url.resource())))
}
