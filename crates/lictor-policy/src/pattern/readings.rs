//! The ways in which servers read one URL path.
//!
//! Servers variously ignore case, merge slashes, drop a trailing slash, decode escapes once or
//! more before routing, take a backslash for a slash, and cut `;parameters` off a segment.

use percent_encoding::percent_decode_str;

/// How many layers of escapes are undone before a path counts as beyond telling.
const MAX_DECODINGS: usize = 4;

pub(super) enum Readings {
    /// Every server reads it as it is written.
    Plain,
    /// What it may come to: decoded, in lower case, with no empty segments.
    Several(Vec<String>),
    /// It hides a `..`, so it may lead to any path on the host.
    Anywhere,
}

#[derive(Clone, Copy, PartialEq)]
enum Parameters {
    Kept,
    CutBeforeDecoding,
    CutAfterDecoding,
}

impl Readings {
    /// `path` comes without its leading slash.
    pub(super) fn of(path: &str) -> Self {
        let is_odd = |byte: u8| byte.is_ascii_uppercase() || matches!(byte, b'%' | b';' | b'\\');
        let has_odd_segment = || path.split('/').any(|segment| matches!(segment, "" | "." | ".."));
        if path.is_empty() || !(path.bytes().any(is_odd) || has_odd_segment()) {
            return Self::Plain;
        }
        let mut readings = Vec::new();
        for parameters in
            [Parameters::Kept, Parameters::CutBeforeDecoding, Parameters::CutAfterDecoding]
        {
            for split_escaped in [false, true] {
                let Some(reading) = read(path, parameters, split_escaped) else {
                    return Self::Anywhere;
                };
                if !readings.contains(&reading) {
                    readings.push(reading);
                }
                if !path.contains(['%', ';', '\\']) {
                    // With nothing to decode or cut, the other ways all come to the same.
                    return Self::Several(readings);
                }
            }
        }
        Self::Several(readings)
    }

    /// The readings of `path`, from which these were made; `None` if it may lead anywhere.
    pub(super) fn list<'a>(&'a self, path: &'a str) -> Option<impl Iterator<Item = &'a str>> {
        let (plain, several) = match self {
            Self::Plain => (Some(path), &[][..]),
            Self::Several(readings) => (None, &readings[..]),
            Self::Anywhere => return None,
        };
        Some(plain.into_iter().chain(several.iter().map(String::as_str)))
    }
}

/// One server's reading, or `None` if it may climb.
fn read(path: &str, parameters: Parameters, split_escaped: bool) -> Option<String> {
    let mut reading = String::with_capacity(path.len());
    for written in path.split('/') {
        let mut decoded = decode(cut_if(parameters == Parameters::CutBeforeDecoding, written))?;
        if !split_escaped && decoded.contains(['/', '\\']) {
            decoded = decoded.replace(['/', '\\'], "%2f");
        }
        for piece in decoded.split(['/', '\\']) {
            let segment = cut_if(parameters == Parameters::CutAfterDecoding, piece);
            // Some servers trim a segment, or stop reading at a NUL or a decoded `?` or `#`.
            if segment.split(['\0', '?', '#']).next().is_some_and(|start| start.trim() == "..") {
                return None;
            }
            if !matches!(segment, "" | ".") {
                reading.push_str(segment);
                reading.push('/');
            }
        }
    }
    reading.pop();
    reading.make_ascii_lowercase();
    Some(reading)
}

fn cut_if(cut: bool, segment: &str) -> &str {
    segment.split_once(';').filter(|_| cut).map_or(segment, |(name, _)| name)
}

fn decode(segment: &str) -> Option<String> {
    let mut text = segment.to_owned();
    for _ in 0..=MAX_DECODINGS {
        let decoded = percent_decode_str(&text).decode_utf8_lossy();
        if decoded == text {
            return Some(text);
        }
        text = decoded.into_owned();
    }
    None
}
