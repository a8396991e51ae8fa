//! Lictor's HTTP capability: a pooled client, and the same client behind the guard stack.
//!
//! This crate is a part of `lictor` and offers no API of its own: use what `lictor` re-exports.
//!
//! ```no_run
//! use lictor_http::{Body, CallInfo, Client, Credential};
//! use lictor_layers::{Kernel, Secret};
//! use lictor_policy::Caller;
//! use tower::ServiceExt;
//!
//! # async fn example(kernel: Kernel) -> Result<(), lictor_core::BoxError> {
//! let token = Secret::env("GITHUB_TOKEN");
//! let github = Credential::builder("github", token, ["https://api.github.com/**"]).build()?;
//! let http = Client::builder().credential(github).build()?.guard(&kernel);
//!
//! let request = http::Request::get("https://api.github.com/user").body(Body::empty())?;
//! let response = http.bind(Caller::new("coder")).oneshot(request).await?;
//! let call = response.extensions().get::<CallInfo>().map(|info| info.call_id);
//! # Ok(())
//! # }
//! ```

mod body;
mod broken;
mod client;
mod credential;
mod fetch;
mod guard;
mod handle;
mod headers;
mod redirect;
mod relay;

pub use body::Body;
pub use client::{BuildError, Client, ClientBuilder, CompanyProxy, Resolver, system_roots};
pub use credential::{Credential, CredentialBuilder, CredentialError};
pub use fetch::{Fetch, FetchRequest, FetchResponse};
pub use guard::Http;
pub use handle::{GuardedHttp, HttpHandle};
pub use headers::RETRY_HEADERS;
pub use redirect::CallInfo;
pub use relay::{Channel, Connected, Relay, Relaying, Target};
