//! A capability kernel for AI-agent hosts.

pub use lictor_core::store::{Page, Store, StoreError};
pub use lictor_core::{
    Action, Balance, BoxError, CallId, Capability, Clock, Decimal, Digest, EffectKind, Error,
    ErrorKind, Failure, Grant, GrantId, MalformedId, Person, Refusal, RefusalCode, Role, Scrubber,
    Secrets, SystemClock, Timestamp, Unit, UnknownUnit, Window,
};
pub use lictor_layers::{
    Answer, Context, Decision, Description, Desk, DeskError, Finding, Guardable, Guarded, Handle,
    Kernel, KernelBuilder, Limits, Network, Opened, Options, Outcome, Parent, PendingCall,
    Permitted, Remember, Secret, SecretError, Settlement, Stack,
};
pub use lictor_policy::{
    Budget, Caller, Ceiling, Decider, Effect, PatternError, Per, Policy, PolicyBuilder,
    PolicyError, PolicyPart, Query, Rule,
};

/// Checking a journal's chain, with no store.
pub mod journal {
    pub use lictor_core::journal::{BrokenChain, Verified, Verifier};
}

/// The embedded store.
#[cfg(feature = "sqlite")]
pub mod sqlite {
    pub use lictor_store::sqlite::{Sqlite, open};
}
