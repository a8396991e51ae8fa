//! Half characters in JSON text.
//!
//! JavaScript makes one when it cuts a string inside an emoji, and an agent then sends it again with
//! every turn. Refusing it would end that conversation for good.

use bytes::Bytes;

const ESCAPE: usize = r"\u0000".len();

/// Puts U+FFFD in place of each escaped surrogate that has no partner.
pub(crate) fn mended(json: Bytes) -> Bytes {
    let (mut mended, mut at) = (None, 0);
    while let Some(skipped) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += skipped;
        at += match (escaped(&json, at), escaped(&json, at + ESCAPE)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => 2 * ESCAPE,
            (Some(0xD800..0xE000), _) => {
                mended.get_or_insert_with(|| json.to_vec())[at..at + ESCAPE]
                    .copy_from_slice(br"\ufffd");
                ESCAPE
            }
            _ => 2,
        };
    }
    mended.map_or(json, Bytes::from)
}

fn escaped(json: &[u8], at: usize) -> Option<u16> {
    let digits = json.get(at..at + ESCAPE)?.strip_prefix(br"\u")?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}
