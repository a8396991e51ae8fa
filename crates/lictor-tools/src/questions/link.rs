//! The links at which questions are answered. A link is a keyed hash of the question and its holder,
//! so none is stored, and each stops working when its question does.

use subtle::ConstantTimeEq;

use super::{Question, Questions};

/// 96 bits, in hex: too many to guess over a network, and few enough for a model to copy.
const DIGITS: usize = 24;

impl Questions<'_> {
    /// The link that the agent is given, or with `person`, that person's own.
    pub fn link(self, question: &Question, person: Option<&str>) -> Option<String> {
        let secret = self.secret(question, person);
        Some(format!("{}/answer/{}/{secret}", self.address?, question.call_id))
    }

    /// Whether `secret` is the last part of that link.
    pub fn opens(self, question: &Question, person: Option<&str>, secret: &str) -> bool {
        self.secret(question, person).as_bytes().ct_eq(secret.as_bytes()).into()
    }

    fn secret(self, question: &Question, person: Option<&str>) -> String {
        let about = serde_json::json!([question.call_id, question.inquiry.round, person]);
        let digest = self.insides.store().digest_key().digester("answer link").json(&about);
        format!("{:.DIGITS$}", digest.finish())
    }
}
