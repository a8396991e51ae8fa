//! Patterns over resources. Each family of actions has its own syntax.

mod command;
mod endpoint;
mod origin;
mod path;
mod readings;
mod resource;
mod segments;
mod steps;
mod uri;
mod url;

use std::fmt;
use std::sync::Arc;

use lictor_core::Action;

use self::endpoint::EndpointPattern;
pub(crate) use self::resource::Resource;
use self::segments::Segments;
pub(crate) use self::steps::Step;
use self::uri::UriPattern;
use self::url::UrlPattern;
use crate::PatternError;
use crate::actions::Syntax;

const MAX_LENGTH: usize = 4096;

/// A set of resources, such as `src/**` or `https://*.example.com/v1/**`.
#[derive(Clone)]
pub struct Pattern(Arc<Parsed>);

struct Parsed {
    text: Box<str>,
    syntax: Syntax,
    shape: Shape,
}

enum Shape {
    Everything,
    Segments(Segments),
    Url(UrlPattern),
    Uri(UriPattern),
    Endpoint(EndpointPattern),
}

/// What to make of a resource that a server might read in more than one way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Match {
    /// It must match however it is read. For whatever permits.
    Surely,
    /// It is enough that one reading matches. For whatever restricts.
    Possibly,
}

impl Match {
    /// How an exception must match: to be surely in is to be not even possibly excepted.
    pub(crate) fn opposite(self) -> Self {
        match self {
            Self::Surely => Self::Possibly,
            Self::Possibly => Self::Surely,
        }
    }
}

impl Pattern {
    /// Reads a pattern in the syntax of the action's family.
    pub fn parse(action: &Action, text: &str) -> Result<Self, PatternError> {
        Self::in_syntax(Syntax::of(action.as_str()), text)
            .map_err(|message| PatternError { message, entry: None })
    }

    /// Whether a canonical resource matches. A URL must match however a server might read it.
    pub fn matches(&self, resource: &str) -> bool {
        self.test(&Resource::read(self.0.syntax, resource), Match::Surely)
    }

    /// The pattern as it was written.
    pub fn as_str(&self) -> &str {
        &self.0.text
    }

    /// A URL pattern's scheme. `**` has none.
    pub fn scheme(&self) -> Option<&str> {
        match &self.0.shape {
            Shape::Url(url) => Some(url.scheme()),
            _ => None,
        }
    }

    /// Whether every host that it matches is `localhost`, under it, or a loopback address.
    pub fn is_loopback(&self) -> bool {
        self.endpoint().is_some_and(EndpointPattern::is_loopback)
    }

    /// Whether it matches whatever the host is, as `https://*` and `**` do.
    pub fn has_any_host(&self) -> bool {
        self.is_everything() || self.endpoint().is_some_and(EndpointPattern::has_any_host)
    }

    pub(crate) fn in_syntax(syntax: Syntax, text: &str) -> Result<Self, String> {
        if text.len() > MAX_LENGTH {
            return Err(format!("a pattern may have at most {MAX_LENGTH} bytes"));
        }
        let shape = Shape::parse(syntax, text).map_err(|cause| format!("{text:?} {cause}"))?;
        Ok(Self(Arc::new(Parsed { text: text.into(), syntax, shape })))
    }

    pub(crate) fn syntax(&self) -> Syntax {
        self.0.syntax
    }

    pub(crate) fn is_everything(&self) -> bool {
        matches!(self.0.shape, Shape::Everything)
    }

    /// Whether it names one private address, or `localhost`.
    pub(crate) fn spells_out_private(&self) -> bool {
        self.endpoint().is_some_and(EndpointPattern::spells_out_private)
    }

    /// Whether it is a range of addresses, none of them public.
    pub(crate) fn is_private_range(&self) -> bool {
        self.endpoint().is_some_and(EndpointPattern::is_private_range)
    }

    /// Matches a resource that was read in this pattern's syntax.
    pub(crate) fn test(&self, resource: &Resource<'_>, how: Match) -> bool {
        match (&self.0.shape, resource) {
            (Shape::Everything, _) => true,
            (_, Resource::Unreadable) => how == Match::Possibly,
            (Shape::Segments(segments), Resource::Root) => segments.matches([].into_iter()),
            (Shape::Segments(segments), Resource::Name(name)) => {
                segments.may_match(name)
                    && segments.matches(name.splitn(self.0.syntax.max_segments(), '/'))
            }
            (Shape::Segments(segments), Resource::Command(words)) => {
                segments.matches(words.iter().map(String::as_str))
            }
            (Shape::Url(pattern), Resource::Url(url)) => pattern.matches(url, how),
            (Shape::Uri(pattern), Resource::Uri(uri)) => pattern.matches(uri, how),
            (Shape::Endpoint(pattern), Resource::Endpoint(endpoint)) => pattern.matches(endpoint),
            _ => false,
        }
    }

    /// Whether all that `other` matches is known to match this too.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        self.0.syntax == other.0.syntax
            && match (&self.0.shape, &other.0.shape) {
                (Shape::Everything, _) => true,
                (Shape::Segments(wide), Shape::Segments(narrow)) => wide.covers(narrow),
                (Shape::Url(wide), Shape::Url(narrow)) => wide.covers(narrow),
                (Shape::Uri(wide), Shape::Uri(narrow)) => wide.covers(narrow),
                (Shape::Endpoint(wide), Shape::Endpoint(narrow)) => wide.covers(narrow),
                _ => false,
            }
    }

    /// Where to file it. If it matches a resource, one of these starts one of the resource's keys.
    pub(crate) fn keys(&self) -> Vec<Vec<u8>> {
        match &self.0.shape {
            Shape::Everything => vec![Vec::new()],
            Shape::Segments(segments) => vec![segments.prefix().into_bytes()],
            Shape::Url(url) => url.keys(),
            Shape::Uri(uri) => vec![uri.key()],
            Shape::Endpoint(endpoint) => vec![endpoint.key()],
        }
    }

    fn endpoint(&self) -> Option<&EndpointPattern> {
        match &self.0.shape {
            Shape::Url(url) => Some(url.endpoint()),
            Shape::Endpoint(endpoint) => Some(endpoint),
            Shape::Everything | Shape::Segments(_) | Shape::Uri(_) => None,
        }
    }
}

impl Shape {
    /// An error here, and in the modules below, reads on from the pattern's text.
    fn parse(syntax: Syntax, text: &str) -> Result<Self, String> {
        if text.is_empty() {
            return Err("is empty; write \"**\" to match everything".into());
        }
        if text.trim() != text || text.contains(char::is_control) {
            return Err("has a control character, or a space at one end; remove it".into());
        }
        Ok(match syntax {
            _ if text == "**" => Self::Everything,
            Syntax::Path => Self::Segments(path::parse_path(text)?),
            Syntax::Url => Self::Url(UrlPattern::parse(text)?),
            Syntax::Uri => Self::Uri(UriPattern::parse(text)?),
            Syntax::Endpoint => Self::Endpoint(EndpointPattern::parse(text, None)?),
            Syntax::Command => Self::Segments(command::parse(text)?),
            Syntax::Seat | Syntax::Tool | Syntax::Name => {
                Self::Segments(path::parse_name(syntax, text)?)
            }
        })
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pattern").field(&self.as_str()).finish()
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
