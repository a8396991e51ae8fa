//! The `requestState` that a 2026-07-28 client brings back with its responses.
//!
//! It is signed with the store's key, so it holds in every process and after a restart.

use lictor_core::{CallId, Digest, DigestKey};
use rmcp::ErrorData;
use serde_json::Value;
use subtle::ConstantTimeEq;

/// Which question a client was asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Asked {
    pub(super) call: CallId,
    pub(super) round: i64,
    /// How often in a row it has been asked this round.
    pub(super) times: u8,
}

/// Makes and checks the states of one agent's one request.
pub(super) struct Signer {
    key: DigestKey,
    request: Digest,
}

impl Signer {
    pub(super) fn new(key: &DigestKey, agent: &str, tool: &str, arguments: &Value) -> Self {
        let request = key.digester("mcp request").text(agent).text(tool).json(arguments).finish();
        Self { key: key.clone(), request }
    }

    pub(super) fn seal(&self, Asked { call, round, times }: Asked) -> String {
        let claim = format!("{call}.{round}.{times}");
        let proof = self.key.digester("mcp request state").digest(&self.request).text(&claim);
        format!("{claim}.{}", proof.finish())
    }

    pub(super) fn open(&self, state: &str) -> Result<Asked, ErrorData> {
        let mut parts = state.split('.');
        let mut read = || {
            let (call, round) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
            Some(Asked { call, round, times: parts.next()?.parse().ok()? })
        };
        let is_genuine =
            |asked: &Asked| self.seal(*asked).as_bytes().ct_eq(state.as_bytes()).into();
        read().filter(is_genuine).ok_or_else(|| {
            let why =
                "This requestState was not given for this request. Send the request without it.";
            ErrorData::invalid_params(why, None)
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_state_opens_only_unchanged_and_for_its_own_request() {
        let signer = |key, agent, tool, n: u8| {
            Signer::new(&DigestKey::new(&[key; 32]), agent, tool, &json!({"n": n}))
        };
        let asked = Asked { call: "c_n3kq2m4x7f9d".parse().unwrap(), round: 1, times: 1 };
        let (own, state) = (signer(1, "a", "t", 1), signer(1, "a", "t", 1).seal(asked));
        assert_eq!(own.open(&state), Ok(asked));
        for changed in [state.replace(".1.1.", ".2.1."), format!("{state}.0"), String::new()] {
            assert!(own.open(&changed).is_err(), "{changed}");
        }
        for (key, agent, tool, n) in
            [(2, "a", "t", 1), (1, "b", "t", 1), (1, "a", "u", 1), (1, "a", "t", 2)]
        {
            assert!(signer(key, agent, tool, n).open(&state).is_err());
        }
    }
}
