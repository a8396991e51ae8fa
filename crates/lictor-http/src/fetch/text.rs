//! Turns the start of a body into a string that a model can read.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use encoding_rs::{Encoding, UTF_8};
use http::HeaderMap;
use http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use lictor_core::Scrubber;

use crate::body::SMALL;
use crate::headers;

const CUT_MARK: &str = "\n[truncated: the body goes on past 1 MiB]";

pub(super) struct Shown {
    pub(super) text: String,
    pub(super) is_base64: bool,
    pub(super) is_cut: bool,
}

/// `data` has been scrubbed as bytes, so a cut in it cannot leave a part of a secret.
pub(super) fn show(data: &[u8], has_more: bool, head: &HeaderMap, scrubber: &Scrubber) -> Shown {
    let is_cut = has_more || data.len() > SMALL;
    let data = &data[..data.len().min(SMALL)];
    let mut shown = match charset(data, is_cut, head) {
        Some(charset) => as_text(data, is_cut, charset, scrubber),
        None => Shown { text: STANDARD.encode(data), is_base64: true, is_cut },
    };
    if shown.is_cut {
        shown.text.push_str(CUT_MARK);
    }
    shown
}

/// Nothing, if the body is not text.
fn charset(data: &[u8], is_cut: bool, head: &HeaderMap) -> Option<&'static Encoding> {
    let is_encoded =
        headers::list(head, &CONTENT_ENCODING).iter().any(|name| !crate::guard::is_no_coding(name));
    if is_encoded && !data.is_empty() {
        return None;
    }
    let content_type = headers::list(head, &CONTENT_TYPE).pop().unwrap_or_default();
    let label = content_type.split(';').find_map(|part| part.trim().strip_prefix("charset="));
    let declared = label
        .and_then(|label| Encoding::for_label_no_replacement(label.trim_matches('"').as_bytes()));
    let is_utf8 = match str::from_utf8(data) {
        Ok(_) => true,
        Err(error) => is_cut && error.error_len().is_none(),
    };
    let is_text = content_type.starts_with("text/");
    let marked = Encoding::for_bom(data).filter(|_| is_text).map(|(charset, _)| charset);
    // Servers put charset=utf-8 on anything, so that one is not taken on trust.
    let other = marked.or(declared).filter(|&charset| charset != UTF_8);
    other.or(((is_utf8 || is_text) && !data.contains(&0)).then_some(UTF_8))
}

fn as_text(data: &[u8], is_cut: bool, charset: &'static Encoding, scrubber: &Scrubber) -> Shown {
    let mut decoder = charset.new_decoder_with_bom_removal();
    let mut text = String::with_capacity(decoder.max_utf8_buffer_length(data.len()).unwrap_or(0));
    // Unless this is the end, half a character is left out instead of being replaced.
    let _ = decoder.decode_to_string(data, &mut text, !is_cut);
    // Another charset may have hidden a secret from the first pass, and the cut may fall in it.
    if is_cut && charset != UTF_8 {
        text.truncate(text.floor_char_boundary(scrubber.settled(text.as_bytes())));
    }
    scrubber.string(&mut text);
    let is_cut = is_cut || text.len() > SMALL;
    text.truncate(text.floor_char_boundary(SMALL));
    Shown { text, is_base64: false, is_cut }
}
