//! What a caller asks of a model.

use std::fmt;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use http::HeaderMap;
use lictor_core::Refusal;
use lictor_layers::Options;

use crate::prepare::Prepared;
use crate::{Conversation, Endpoint, ProviderError, headers};

/// One request to a seat. It holds no credential.
#[derive(Clone)]
#[must_use]
pub struct ModelRequest {
    pub(crate) prompt: Prompt,
    pub(crate) headers: HeaderMap,
    pub(crate) is_beta: bool,
    pub(crate) options: Options,
    pub(crate) waits_for_quota: bool,
    pub(crate) is_operators: bool,
    pub(crate) trail: Arc<Trail>,
}

/// What one attempt leaves for its sender, since the stack's errors carry only text.
#[derive(Default)]
pub(crate) struct Trail {
    /// Set when it is first described, and never changed, so that what is judged is what is sent.
    pub(crate) prepared: OnceLock<Arc<Prepared>>,
    pub(crate) provider_error: OnceLock<ProviderError>,
}

#[derive(Clone)]
pub(crate) enum Prompt {
    Written(Endpoint, Bytes),
    Conversation(String, Conversation),
    Unread(Refusal),
}

impl ModelRequest {
    /// A request in an API's own JSON, whose `model` is a seat's name.
    pub fn new(endpoint: Endpoint, body: impl Into<Bytes>) -> Self {
        Self::of(Prompt::Written(endpoint, body.into()))
    }

    /// A request for the next turn of a conversation, in whichever API the seat speaks.
    pub fn conversation(seat: impl Into<String>, conversation: Conversation) -> Self {
        Self::of(Prompt::Conversation(seat.into(), conversation))
    }

    /// One whose body a door could not take, so that its refusal is journaled like any other.
    #[doc(hidden)]
    pub fn unread(refusal: Refusal) -> Self {
        Self::of(Prompt::Unread(refusal))
    }

    /// Sends those of `headers` that choose an API's version or its betas, and the user agent.
    pub fn headers(mut self, headers: &HeaderMap) -> Self {
        self.headers = headers::for_provider(headers);
        self
    }

    /// Adds `?beta=true`, as Anthropic's SDKs do for their beta methods.
    pub fn beta(mut self, is_beta: bool) -> Self {
        self.is_beta = is_beta;
        self
    }

    /// The call's key, and how long it waits for a person.
    pub fn options(mut self, options: Options) -> Self {
        self.options = options;
        self
    }

    /// Whether to wait and try again while the provider is out of quota or overloaded, as it does
    /// by default. If not, that is at once an error with a [`ProviderError::retry_after`].
    pub fn wait_for_quota(mut self, wait: bool) -> Self {
        self.waits_for_quota = wait;
        self
    }

    /// Makes it the operator's own call, which needs no rule. Never let an agent reach this.
    #[doc(hidden)]
    pub fn by_operator(self) -> Self {
        Self { is_operators: true, ..self }
    }

    /// The JSON that the provider will get. A veto can read it; before that there is none.
    pub fn outgoing(&self) -> Option<&[u8]> {
        self.trail.prepared.get().map(|prepared| &prepared.body[..])
    }

    /// The same request, for an attempt of its own.
    pub(crate) fn attempt(&self) -> Self {
        Self { trail: Arc::default(), ..self.clone() }
    }

    fn of(prompt: Prompt) -> Self {
        Self {
            prompt,
            headers: HeaderMap::new(),
            is_beta: false,
            options: Options::new(),
            waits_for_quota: true,
            is_operators: false,
            trail: Arc::default(),
        }
    }
}

/// Leaves the prompt out, since this may reach a log.
impl fmt::Debug for ModelRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ModelRequest").finish_non_exhaustive()
    }
}
