//! Patterns over `upstream/URI`. The URI reaches its server as it was sent, and servers differ in
//! what they make of one, so it is judged under each likely reading.

use super::Match;
use super::readings::Readings;
use super::segments::{Segment, Segments};

/// An upstream's resource, with what its URI may come to.
pub(crate) struct UriParts<'a> {
    pub(super) upstream: &'a str,
    uri: &'a str,
    /// Nothing, if it hides a `..` or a control character and so may lead anywhere.
    readings: Option<UriReadings>,
}

struct UriReadings {
    whole: Vec<String>,
    without_query: Vec<String>,
    /// As a URL parser has it: with no user, default port or `localhost` in a `file:` URI.
    parsed: Vec<String>,
}

impl<'a> UriParts<'a> {
    pub(super) fn read(text: &'a str) -> Option<Self> {
        let (upstream, uri) = text.split_once('/')?;
        Some(Self { upstream, uri, readings: UriReadings::of(uri) })
    }
}

impl UriReadings {
    fn of(uri: &str) -> Option<Self> {
        if uri.contains(char::is_control) {
            return None;
        }
        let parsed = url::Url::parse(uri).ok().map(|mut url| {
            // These fail only for a URL that can have no user.
            let _ = (url.set_username(""), url.set_password(None));
            fold(&url[..url::Position::AfterPath])
        });
        Some(Self {
            whole: fold(uri)?,
            without_query: fold(uri.split(['?', '#']).next().unwrap_or_default())?,
            parsed: parsed.unwrap_or(Some(Vec::new()))?,
        })
    }
}

fn fold(text: &str) -> Option<Vec<String>> {
    Some(Readings::of(text).list(text)?.map(str::to_owned).collect())
}

pub(super) struct UriPattern {
    upstream: Segments,
    written: Segments,
    /// For each reading of the pattern itself: decoded, in lower case, with no empty segments.
    folded: Vec<Segments>,
    has_query: bool,
}

impl UriPattern {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let (upstream, uri) = match text.split_once('/') {
            Some(("**", _)) => ("*", text),
            Some((upstream, uri)) if !upstream.is_empty() && !upstream.contains(':') => {
                (upstream, uri)
            }
            _ => return Err(format!("is not upstream/URI; write \"UPSTREAM/{text}\"")),
        };
        if uri.is_empty() {
            return Err(format!("has no URI; write \"{text}**\" for all of that upstream's"));
        }
        let segments = |text: &str| text.split('/').map(Segment::starred).collect();
        let folded = fold(uri).ok_or("has \"..\"; write the URI that it leads to")?;
        Ok(Self {
            upstream: Segments::from_iter([Segment::glob(upstream)?]),
            written: segments(uri)?,
            folded: folded.iter().map(|text| segments(text)).collect::<Result<_, _>>()?,
            has_query: uri.contains(['?', '#']),
        })
    }

    pub(super) fn matches(&self, resource: &UriParts<'_>, how: Match) -> bool {
        if !self.upstream.matches([resource.upstream].into_iter()) {
            return false;
        }
        let Some(UriReadings { whole, without_query, parsed }) = &resource.readings else {
            return how == Match::Possibly || self.written.is_everything();
        };
        let as_written = self.written.matches(resource.uri.split('/'));
        let fits = |reading: &String| self.folded.iter().any(|own| own.matches(reading.split('/')));
        match how {
            Match::Surely => {
                as_written
                    && whole.iter().all(fits)
                    && (self.has_query || without_query.iter().all(fits))
            }
            Match::Possibly => {
                as_written || whole.iter().chain(without_query).chain(parsed).any(fits)
            }
        }
    }

    pub(super) fn covers(&self, other: &Self) -> bool {
        self.upstream.covers(&other.upstream) && self.written.covers(&other.written)
    }

    pub(super) fn key(&self) -> Vec<u8> {
        self.upstream.prefix().into_bytes()
    }
}
