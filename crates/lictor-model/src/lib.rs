//! Language models as a guarded service.
//!
//! This crate is a part of `lictor` and offers no API of its own: use what `lictor` re-exports.
//!
//! ```no_run
//! use lictor_http::Client;
//! use lictor_layers::{Kernel, Options, Secret};
//! use lictor_model::{Api, Conversation, ModelOutcome, ModelRequest, Models, Price, Seat};
//! use lictor_policy::Caller;
//!
//! # async fn example(kernel: Kernel) -> Result<(), lictor_core::BoxError> {
//! let fast = Seat::builder("fast", Api::OpenAi, "https://api.openai.com/v1", "provider-model")
//!     .key(Secret::env("OPENAI_API_KEY"))
//!     .price(Price::per_million(2.into(), 10.into()))
//!     .build()?;
//! let models = Models::new(Client::builder().build()?, [fast]).guard(&kernel);
//!
//! let question = Conversation::new().system("Be brief.").user("Why is the sky blue?");
//! let request = ModelRequest::conversation("fast", question).options(Options::new().key("turn-1"));
//! let completion = models.bind(Caller::new("coder")).complete(request).await?;
//! if let ModelOutcome::Completed { text, .. } = completion.outcome {
//!     println!("{text}");
//! }
//! # Ok(())
//! # }
//! ```

mod api;
mod completion;
mod conversation;
mod document;
mod error;
mod events;
mod guard;
mod handle;
mod headers;
mod prepare;
mod reading;
mod reply;
mod request;
mod seat;
mod span;
mod stream;
mod surrogates;
mod transmit;
mod usage;

pub use api::{Api, Endpoint};
pub use completion::{Completion, ModelOutcome, ToolCall};
pub use conversation::Conversation;
pub use error::{ModelError, ProviderError};
pub use guard::Model;
pub use handle::{GuardedModels, ModelHandle, Models};
pub use reply::ModelReply;
pub use request::ModelRequest;
pub use seat::{CapField, Price, Seat, SeatBuilder, SeatError, Unbounded};
pub use usage::Usage;
