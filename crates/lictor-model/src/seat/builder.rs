//! A seat's settings, and their checks.

use std::time::Duration;

use lictor_core::{Cost, Decimal, Unit};
use lictor_http::Credential;
use lictor_layers::Secret;
use lictor_policy::normalise_url;
use url::Url;

use super::{CapField, Price, Seat, Terms, Unbounded};
use crate::Api;

const LONGEST_NAME: usize = 128;
/// Keeps arithmetic on instants from overflowing.
const LONGEST_WAIT: Duration = Duration::from_hours(365 * 24);

/// A [`Seat`] that has not been checked yet.
#[derive(Clone, Debug)]
#[must_use]
pub struct SeatBuilder {
    name: String,
    api: Api,
    base_url: String,
    model: String,
    key: Option<Secret>,
    credential: Option<Credential>,
    terms: Terms,
}

/// Why a seat cannot be used, with enough to find the line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{field}: {message}")]
#[non_exhaustive]
pub struct SeatError {
    /// The setting at fault, as a configuration file names it, or `name`.
    pub field: &'static str,
    /// The cause and the fix.
    pub message: String,
}

impl SeatBuilder {
    pub(super) fn new(name: String, api: Api, base_url: String, model: String) -> Self {
        let terms = Terms {
            price: None,
            max_output_tokens: None,
            cap_field: None,
            // Providers scale an image down, so its cost has a ceiling: that of their dearest model.
            image_tokens: if api == Api::Anthropic { 5_000 } else { 50_000 },
            allowed: Vec::new(),
            hold: Vec::new(),
            timeout: Duration::from_mins(10),
            deadline: Duration::from_hours(1),
            quota_wait: Duration::from_secs(30),
        };
        Self { name, api, base_url, model, key: None, credential: None, terms }
    }

    /// The provider's key, sent in the header that the seat's API has for it.
    pub fn key(mut self, secret: Secret) -> Self {
        self.key = Some(secret);
        self
    }

    /// In place of a key, a credential with a header or a format of its own. Do not give it to an
    /// HTTP client as well: that would be a way round the budget.
    pub fn credential(mut self, credential: Credential) -> Self {
        self.credential = Some(credential);
        self
    }

    /// What its tokens cost. Without this, it is refused under any budget of money.
    pub fn price(mut self, price: Price) -> Self {
        self.terms.price = Some(price);
        self
    }

    /// The most output that one choice may have. Without this, a request's own limit stands, and
    /// one that has none is given 4,096.
    pub fn max_output_tokens(mut self, tokens: u32) -> Self {
        self.terms.max_output_tokens = Some(tokens);
        self
    }

    /// Always sends the limit on a chat completion in this field, whichever the request used.
    pub fn cap_field(mut self, field: CapField) -> Self {
        self.terms.cap_field = Some(field);
        self
    }

    /// The most that the model counts for one image: by default 5,000 with Anthropic's API, and
    /// 50,000 with OpenAI's.
    pub fn image_tokens(mut self, tokens: u32) -> Self {
        self.terms.image_tokens = tokens;
        self
    }

    /// Lets requests use this, though its cost has no bound. The seat then needs a [`hold`](Self::hold).
    pub fn allow(mut self, feature: Unbounded) -> Self {
        self.terms.allowed.push(feature);
        self
    }

    /// What a request that uses an allowed feature holds on top of its bound, in `usd` or `tokens`.
    pub fn hold(mut self, unit: Unit, amount: Decimal) -> Self {
        self.terms.hold.retain(|earlier| earlier.unit != unit);
        self.terms.hold.push(Cost { unit, amount });
        self
    }

    /// The longest silence to put up with. Ten minutes by default.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.terms.timeout = timeout.min(LONGEST_WAIT);
        self
    }

    /// The longest that one attempt may take, to the end of its stream. An hour by default.
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.terms.deadline = deadline.min(LONGEST_WAIT);
        self
    }

    /// The longest that one request waits for the provider's quota, in all. 30 seconds by default.
    pub fn quota_wait(mut self, wait: Duration) -> Self {
        self.terms.quota_wait = wait.min(LONGEST_WAIT);
        self
    }

    /// Checks the settings. It reads no secret and opens nothing.
    pub fn build(self) -> Result<Seat, SeatError> {
        let Self { name, api, base_url, model, key, mut credential, terms } = self;
        check_name(&name)?;
        let base_url = address(&base_url)?;
        if model.trim().is_empty() {
            return Err(fault("model", "is empty; write the provider's name for the model"));
        }
        terms.check()?;
        if let (None, Some(secret)) = (&credential, key) {
            let (header, format) = api.key_header();
            let keyed =
                Credential::builder(&name, secret, [base_url.origin().ascii_serialization()]);
            let keyed = keyed.header(header).format(format).build();
            credential = Some(keyed.map_err(|error| fault("base_url", error.message))?);
        }
        Ok(Seat { name, api, base_url, model, credential, terms })
    }
}

impl Terms {
    fn check(&self) -> Result<(), SeatError> {
        let is_usable = |hold: &Cost| {
            hold.amount >= Decimal::ZERO && [Unit::USD, Unit::TOKENS].contains(&hold.unit)
        };
        let (field, message) = if self.max_output_tokens == Some(0) {
            ("max_output_tokens", "is zero, so no reply would fit; write 1 or more")
        } else if self.price.is_some_and(|price| !price.is_sound()) {
            ("price", "write each price in usd a million tokens, from 0 to 1000000000")
        } else if !self.hold.iter().all(is_usable) {
            ("hold", "write 0 or more, in usd or tokens")
        } else if !self.allowed.is_empty() && self.hold.is_empty() {
            let fix = "these have no bound on their cost, so say what to set aside for them, as in \
                       hold = { usd = \"0.50\", tokens = 200000 }";
            ("allow", fix)
        } else {
            return Ok(());
        };
        Err(fault(field, message))
    }
}

fn check_name(name: &str) -> Result<(), SeatError> {
    let is_plain = |letter: char| letter.is_alphanumeric() || "-_.@:".contains(letter);
    let is_sound =
        |part: &str| part.starts_with(char::is_alphanumeric) && part.chars().all(is_plain);
    if name.len() <= LONGEST_NAME && name.split('/').all(is_sound) {
        return Ok(());
    }
    let fix = format!(
        "choose a name of up to {LONGEST_NAME} bytes that starts with a letter or a digit, and has \
         only those and - _ . @ : /"
    );
    Err(fault("name", fix))
}

fn address(text: &str) -> Result<Url, SeatError> {
    if Url::parse(text).is_ok_and(|url| url.authority().contains('@')) {
        return Err(fault("base_url", "it has a user or a password; give those as a credential"));
    }
    normalise_url(text).map(|normal| normal.url().clone()).map_err(|error| {
        fault("base_url", format!("{error}; write it as in \"https://api.example.com/v1\""))
    })
}

fn fault(field: &'static str, message: impl Into<String>) -> SeatError {
    SeatError { field, message: message.into() }
}
