//! Patterns whose segments are parted by `/`: paths in the workspace, and names.

use super::segments::{Segment, Segments};
use crate::actions::Syntax;

pub(super) fn parse_path(text: &str) -> Result<Segments, String> {
    if text == "." {
        return Ok(Segments::from_iter([]));
    }
    if text.contains('\\') {
        return Err(format!("has a backslash; write \"{}\"", text.replace('\\', "/")));
    }
    if text.contains("://") {
        return Err("is a URL, not a path; use it with http:read or http:write".into());
    }
    if is_absolute(text) {
        return Err("is absolute; write it from the workspace root, as in \"src/**\"".into());
    }
    if text.ends_with('/') {
        return Err(format!("ends with a slash; write \"{text}**\" for a directory and its files"));
    }
    if text.starts_with('!') {
        return Err("starts with !, which does not negate; list it under except".into());
    }
    let segments = text.strip_prefix("./").unwrap_or(text).split('/');
    segments
        .map(|segment| match segment {
            ".." => Err("has \"..\", which no real path has; write it from the root".into()),
            "" | "." => Err("has an empty or \".\" segment, which no path has; remove it".into()),
            _ => Segment::glob(segment),
        })
        .collect()
}

fn is_absolute(text: &str) -> bool {
    let has_drive = matches!(text.as_bytes(), [b'A'..=b'Z' | b'a'..=b'z', b':', b'/', ..]);
    has_drive || ["/", "~/", "$HOME/"].iter().any(|start| text.starts_with(start))
}

pub(super) fn parse_name(syntax: Syntax, text: &str) -> Result<Segments, String> {
    if syntax == Syntax::Tool && !text.contains('/') {
        return Err(format!("is not upstream/tool; write \"UPSTREAM/{text}\" or \"*/{text}\""));
    }
    if syntax != Syntax::Name && text.split('/').any(str::is_empty) {
        return Err("has an empty segment, which no name has; remove the extra slash".into());
    }
    text.splitn(syntax.max_segments(), '/').map(Segment::glob).collect()
}
