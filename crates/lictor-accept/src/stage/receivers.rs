//! Stand-in receivers of notifications, and their own check of a signature.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::HeaderMap;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::mock::{Mock, Received};

/// As long as a chat service's, in which the path is the secret.
pub(crate) const PATH: &str = "/services/T024/B512/q7Zk2mWx9TfL";

/// By name, which is their notifier's too.
#[derive(Default)]
pub(crate) struct Receivers(HashMap<String, Mock>);

/// A notification as it arrived.
pub(crate) struct Notification {
    pub(crate) headers: HeaderMap,
    pub(crate) text: String,
    pub(crate) json: Value,
}

impl Receivers {
    /// The one of this name, which starts when it is first mentioned.
    pub(crate) fn named(&mut self, name: &str) -> &Mock {
        self.0.entry(name.to_owned()).or_insert_with(Mock::listening)
    }

    pub(crate) fn address(&mut self, name: &str) -> String {
        format!("{}{PATH}", self.named(name).url)
    }

    pub(crate) fn notifications(&self, name: &str) -> Vec<Notification> {
        let read = |Received { target, headers, body }| {
            assert_eq!(target, PATH);
            let text = String::from_utf8(body.to_vec()).expect("UTF-8");
            Notification { headers, json: serde_json::from_str(&text).expect("JSON"), text }
        };
        let receiver = self.0.get(name).expect("there is no such receiver");
        receiver.received().into_iter().map(read).collect()
    }
}

impl Notification {
    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers.get(name).unwrap_or_else(|| panic!("it has no {name}")).to_str().unwrap()
    }

    pub(crate) fn sent_at(&self) -> u64 {
        self.header("webhook-timestamp").parse().expect("whole seconds")
    }

    /// The person's own link, in either form.
    pub(crate) fn link(&self) -> Option<&str> {
        let in_markup = || Some(self.json["text"].as_str()?.split_once('<')?.1.split_once('|')?.0);
        self.json["approval_url"].as_str().or(self.json["answer_url"].as_str()).or_else(in_markup)
    }

    /// Standard Webhooks, with RFC 2104 written out, so that it shares no code with the host.
    pub(crate) fn is_signed_with(&self, key: &[u8]) -> bool {
        let mut block = [0; 64];
        block[..key.len()].copy_from_slice(key);
        let hash = |pad: u8, text: &[u8]| {
            Sha256::new().chain_update(block.map(|byte| byte ^ pad)).chain_update(text).finalize()
        };
        let signed = format!("{}.{}.{}", self.header("webhook-id"), self.sent_at(), self.text);
        let mac = hash(0x5c, &hash(0x36, signed.as_bytes()));
        self.header("webhook-signature") == format!("v1,{}", STANDARD.encode(mac))
    }
}
