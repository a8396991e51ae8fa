//! A resource, taken apart once for all the patterns that will see it.

use std::iter::{empty, once};

use super::command;
use super::endpoint::Endpoint;
use super::uri::UriParts;
use super::url::UrlParts;
use crate::actions::Syntax;
use crate::trie::Trie;

pub(crate) enum Resource<'a> {
    /// The workspace's root, which has no segments.
    Root,
    /// A path or a name.
    Name(&'a str),
    Command(Vec<String>),
    Url(UrlParts<'a>),
    Uri(UriParts<'a>),
    Endpoint(Endpoint<'a>),
    /// Not in its family's form, so it might be anything.
    Unreadable,
}

impl<'a> Resource<'a> {
    pub(crate) fn read(syntax: Syntax, text: &'a str) -> Self {
        let read = match syntax {
            Syntax::Path if text == "." => Some(Self::Root),
            Syntax::Path | Syntax::Seat | Syntax::Tool | Syntax::Name => Some(Self::Name(text)),
            Syntax::Url => UrlParts::read(text).map(Self::Url),
            Syntax::Uri => UriParts::read(text).map(Self::Uri),
            Syntax::Endpoint => Endpoint::read(text, None).map(Self::Endpoint),
            Syntax::Command => command::words(text).map(Self::Command),
        };
        read.unwrap_or(Self::Unreadable)
    }

    /// Whether its text alone fails to rule out a private destination.
    pub(crate) fn is_private(&self, syntax: Syntax) -> bool {
        match self {
            Self::Url(UrlParts { endpoint, .. }) | Self::Endpoint(endpoint) => {
                endpoint.is_private()
            }
            _ => syntax.is_network(),
        }
    }

    /// Visits all that is filed under the keys of patterns that might match, perhaps twice.
    pub(crate) fn search<'t, T>(&self, trie: &'t Trie<T>, visit: &mut impl FnMut(&'t T)) {
        match self {
            Self::Root => trie.visit_prefixes(empty(), visit),
            Self::Name(name) => trie.visit_prefixes(name.bytes(), visit),
            Self::Uri(uri) => trie.visit_prefixes(uri.upstream.bytes(), visit),
            Self::Command(words) => {
                let key = words.iter().flat_map(|word| word.bytes().chain(once(b'/')));
                trie.visit_prefixes(key, visit);
            }
            Self::Endpoint(endpoint) => trie.visit_prefixes(endpoint.key(), visit),
            Self::Url(url) => {
                let host = || url.endpoint.key().chain(once(b'/'));
                let Some(readings) = url.readings.list(url.path) else {
                    return trie.visit_prefixes_and_extensions(host(), visit);
                };
                for path in readings.filter(|reading| *reading != url.path).chain([url.path]) {
                    trie.visit_prefixes(host().chain(path.bytes()), visit);
                }
            }
            Self::Unreadable => trie.visit_prefixes_and_extensions(empty(), visit),
        }
    }
}
