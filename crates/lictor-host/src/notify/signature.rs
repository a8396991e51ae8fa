//! The symmetric signature of Standard Webhooks.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use ring::hmac;

const PREFIX: &str = "whsec_";
/// As lenient about padding as the reference libraries are.
const SECRET_BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

/// The value of `webhook-signature`.
pub(crate) fn sign(secret: &str, id: &str, time: i64, body: &str) -> Result<String, &'static str> {
    let key = hmac::Key::new(hmac::HMAC_SHA256, &key(secret.trim())?);
    let mac = hmac::sign(&key, format!("{id}.{time}.{body}").as_bytes());
    Ok(format!("v1,{}", STANDARD.encode(mac)))
}

/// The reference libraries read base64, with or without the prefix. Other text is the key itself.
pub(crate) fn key(secret: &str) -> Result<Vec<u8>, &'static str> {
    let key = match secret.strip_prefix(PREFIX) {
        Some(rest) => SECRET_BASE64.decode(rest).ok(),
        None => Some(SECRET_BASE64.decode(secret).unwrap_or_else(|_| secret.into())),
    };
    key.filter(|key| !key.is_empty()).ok_or("is not whole: after whsec_ there must be base64")
}
