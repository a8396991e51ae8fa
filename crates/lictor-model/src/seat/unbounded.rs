//! What a request can ask for whose cost its own bytes do not bound.

use serde::Deserialize;

/// A kind of request that is refused unless its seat allows it and gives a hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Unbounded {
    /// Tools that the provider runs, such as web search, code execution and MCP servers.
    HostedTools,
    /// Images and files that are named by a URL or an id.
    LinkedMedia,
    /// Inline files such as PDFs, which can hold any number of pages in a few bytes.
    Documents,
    /// Sound and video, which have prices of their own.
    Audio,
    /// Earlier responses, conversations and prompts that the provider keeps.
    StoredContext,
    /// A response that is made after the reply, so that its usage is never reported.
    Background,
    /// Summarising by the provider, which is a further pass over the input.
    Compaction,
    /// Priority tiers, predicted outputs, other models and the like, which are billed otherwise.
    SpecialRates,
}

impl Unbounded {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::HostedTools => "hosted_tools",
            Self::LinkedMedia => "linked_media",
            Self::Documents => "documents",
            Self::Audio => "audio",
            Self::StoredContext => "stored_context",
            Self::Background => "background",
            Self::Compaction => "compaction",
            Self::SpecialRates => "special_rates",
        }
    }
}
