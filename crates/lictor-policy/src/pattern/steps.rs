//! A pattern as steps, for those who match it one segment at a time.

use std::borrow::Cow;

use super::segments::Segment;
use super::{Pattern, Resource, Shape};

/// What one segment of a path, or one word of a command, must be.
pub(crate) enum Step<'p> {
    Literal(Cow<'p, str>),
    /// Some names, and not others.
    Partial(Glob<'p>),
    /// Any one name.
    Any,
    /// Any number of names, or none.
    Many,
}

pub(crate) struct Glob<'p>(&'p Segment);

impl Step<'_> {
    /// Whether it tells `name` from the names that no pattern mentions.
    pub(crate) fn singles_out(&self, name: &str) -> bool {
        match self {
            Self::Literal(text) => text == name,
            Self::Partial(glob) => glob.0.matches(name),
            Self::Any | Self::Many => false,
        }
    }
}

impl Pattern {
    /// Nothing, unless it is about paths, names or commands.
    pub(crate) fn steps(&self) -> Option<Vec<Step<'_>>> {
        match &self.0.shape {
            Shape::Everything => Some(vec![Step::Many]),
            Shape::Segments(segments) => Some(segments.list.iter().map(step).collect()),
            Shape::Url(_) | Shape::Uri(_) | Shape::Endpoint(_) => None,
        }
    }
}

impl<'a> Resource<'a> {
    /// The steps that match this resource alone.
    pub(crate) fn into_steps(self) -> Option<Vec<Step<'a>>> {
        let names: Vec<Cow<'a, str>> = match self {
            Self::Root => Vec::new(),
            Self::Name(name) => name.split('/').map(Cow::from).collect(),
            Self::Command(words) => words.into_iter().map(Cow::from).collect(),
            _ => return None,
        };
        Some(names.into_iter().map(Step::Literal).collect())
    }
}

fn step(segment: &Segment) -> Step<'_> {
    match segment {
        Segment::Literal(text) => Step::Literal(Cow::Borrowed(text)),
        Segment::Star { prefix, suffix } if prefix.is_empty() && suffix.is_empty() => Step::Any,
        Segment::Star { .. } | Segment::Glob { .. } => Step::Partial(Glob(segment)),
        Segment::Many => Step::Many,
    }
}
