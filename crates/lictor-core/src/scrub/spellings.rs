//! The forms in which a secret comes back.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

/// A base64 fragment shorter than this would be found in innocent text.
const SHORTEST_FRAGMENT: usize = 8;

/// Encoders differ in what they leave alone.
const RFC_3986: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const PATH: &AsciiSet = &RFC_3986.remove(b'/');
const FORM: &AsciiSet = &RFC_3986.remove(b'*').add(b'~');
const JAVASCRIPT: &AsciiSet =
    &RFC_3986.remove(b'!').remove(b'*').remove(b'\'').remove(b'(').remove(b')');

pub(super) fn of(secret: &[u8]) -> Vec<Vec<u8>> {
    let mut spellings = vec![secret.to_vec()];
    for set in [NON_ALPHANUMERIC, RFC_3986, PATH, FORM, JAVASCRIPT] {
        let upper = percent_encode(secret, set).to_string();
        for escaped in [with_lowercase_escapes(&upper), upper] {
            spellings.push(escaped.replace("%20", "+").into_bytes());
            spellings.push(escaped.into_bytes());
        }
    }
    let every_byte: String = secret.iter().map(|byte| format!("%{byte:02X}")).collect();
    spellings.extend([every_byte.to_lowercase().into_bytes(), every_byte.into_bytes()]);
    spellings.extend(in_json(secret));
    spellings.extend(in_base64(secret));
    spellings.sort_unstable();
    spellings.dedup();
    spellings
}

fn with_lowercase_escapes(escaped: &str) -> String {
    let mut lower = escaped.to_owned();
    for (at, _) in escaped.match_indices('%') {
        lower[at..at + 3].make_ascii_lowercase();
    }
    lower
}

fn in_json(secret: &[u8]) -> [Vec<u8>; 2] {
    let quoted = serde_json::Value::from(String::from_utf8_lossy(secret)).to_string();
    let escaped = &quoted[1..quoted.len() - 1];
    [escaped.into(), escaped.replace('/', "\\/").into()]
}

/// The secret encoded alone, and as a part of longer data, where it can start at three offsets.
fn in_base64(secret: &[u8]) -> Vec<Vec<u8>> {
    let mut spellings = Vec::new();
    for alphabet in [STANDARD, URL_SAFE] {
        let alone = alphabet.encode(secret);
        spellings.push(alone.trim_end_matches('=').into());
        spellings.push(alone.into());
        for offset in 0..3 {
            let shifted = [&[0; 2][..offset], secret].concat();
            // Only the digits that depend on the secret alone.
            let own = (offset * 8).div_ceil(6)..shifted.len() * 8 / 6;
            if own.len() >= SHORTEST_FRAGMENT {
                spellings.push(alphabet.encode(&shifted)[own].into());
            }
        }
    }
    spellings
}
