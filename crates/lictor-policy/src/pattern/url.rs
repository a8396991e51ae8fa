//! Patterns over URLs, matched part by part so that no wildcard strays from its own part.

use super::Match;
use super::endpoint::{Endpoint, EndpointPattern};
use super::readings::Readings;
use super::segments::{Segment, Segments};
use crate::normalise_url;

/// A normalised URL, taken apart.
pub(crate) struct UrlParts<'a> {
    scheme: &'static str,
    pub(super) endpoint: Endpoint<'a>,
    /// Without its leading slash.
    pub(super) path: &'a str,
    pub(super) readings: Readings,
}

impl<'a> UrlParts<'a> {
    pub(super) fn read(text: &'a str) -> Option<Self> {
        let (scheme, default_port, rest) = split_scheme(text)?;
        let rest = rest.split(['?', '#']).next()?;
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let endpoint = Endpoint::read(authority, Some(default_port))?;
        Some(Self { scheme, endpoint, path, readings: Readings::of(path) })
    }
}

pub(super) struct UrlPattern {
    scheme: &'static str,
    endpoint: EndpointPattern,
    path: Segments,
    /// The path as servers may read it, to be matched against a URL's own readings.
    readings: Vec<Segments>,
}

impl UrlPattern {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let (scheme, default_port, rest) =
            split_scheme(text).ok_or("must start with https:// or http://")?;
        if rest.contains(['?', '#']) {
            return Err("has a query or a fragment, which patterns never see; remove it, \
                and test args.query in a condition"
                .into());
        }
        let (authority, path) = rest.split_once('/').unwrap_or((rest, "**"));
        if authority.contains('@') {
            return Err("has a user name, which no request may have; remove it".into());
        }
        let endpoint = EndpointPattern::parse(authority, Some(default_port))?;
        let path = normalise_path(path)?;
        let readings = Readings::of(&path);
        let readings = readings.list(&path).ok_or(CLIMBS)?.map(|reading| {
            if reading.matches('*').count() > path.matches('*').count() {
                return Err("has an escaped *; write a wildcard in its place".to_owned());
            }
            parse_segments(reading)
        });
        let readings = readings.collect::<Result<_, _>>()?;
        Ok(Self { scheme, endpoint, path: parse_segments(&path)?, readings })
    }

    pub(super) fn scheme(&self) -> &'static str {
        self.scheme
    }

    pub(super) fn endpoint(&self) -> &EndpointPattern {
        &self.endpoint
    }

    pub(super) fn matches(&self, url: &UrlParts<'_>, how: Match) -> bool {
        if self.scheme != url.scheme || !self.endpoint.matches(&url.endpoint) {
            return false;
        }
        if self.path.is_everything() {
            return true;
        }
        let Some(mut readings) = url.readings.list(url.path) else {
            return how == Match::Possibly;
        };
        let as_written = self.path.matches(url.path.split('/'));
        let as_read = |path: &str| self.readings.iter().any(|own| own.matches(path.split('/')));
        match how {
            Match::Surely => as_written && readings.all(as_read),
            Match::Possibly => as_written || readings.any(as_read),
        }
    }

    pub(super) fn covers(&self, other: &Self) -> bool {
        self.scheme == other.scheme
            && self.endpoint.covers(&other.endpoint)
            && self.path.covers(&other.path)
    }

    pub(super) fn keys(&self) -> Vec<Vec<u8>> {
        let host = self.endpoint.key();
        if !self.endpoint.has_one_host() {
            return vec![host];
        }
        let key = |path: &Segments| [&host, &b"/"[..], path.prefix().as_bytes()].concat();
        let mut keys: Vec<_> = self.readings.iter().chain([&self.path]).map(key).collect();
        keys.sort_unstable();
        keys.dedup();
        keys
    }
}

const CLIMBS: &str = "has \"..\" in its path; write the path that it leads to";

/// Spells a pattern's path as [`normalise_url`] spells a request's.
fn normalise_path(path: &str) -> Result<String, String> {
    if path.contains('\\') {
        return Err("has a backslash; write / instead".into());
    }
    if path.contains(['{', '}']) {
        return Err("has braces, which URL patterns lack; write *, or several patterns".into());
    }
    if let Readings::Anywhere = Readings::of(path) {
        return Err(CLIMBS.into());
    }
    let url = normalise_url(&format!("http://host/{path}"))
        .map_err(|error| format!("has a bad path: {error}"))?;
    Ok(url.url().path().strip_prefix('/').unwrap_or_default().to_owned())
}

fn parse_segments(path: &str) -> Result<Segments, String> {
    path.split('/').map(Segment::starred).collect()
}

/// The scheme, its own port, and what follows `://`.
fn split_scheme(text: &str) -> Option<(&'static str, u16, &str)> {
    let (written, rest) = text.split_once(':')?;
    let (scheme, port) = [("https", 443), ("http", 80)]
        .into_iter()
        .find(|(scheme, _)| scheme.eq_ignore_ascii_case(written))?;
    Some((scheme, port, rest.strip_prefix("//")?))
}
