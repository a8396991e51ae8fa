//! Finds which request a line answers, when it is too long or too broken to parse.

use crate::connection::switchboard::id_of;

/// No key or id that matters is longer.
const LONGEST_TOKEN: usize = 32;

/// Follows a JSON object's outermost keys, in constant space.
#[derive(Default)]
pub(super) struct Skim {
    depth: usize,
    in_string: bool,
    escaped: bool,
    token: Vec<u8>,
    key: Vec<u8>,
    id: Option<i64>,
    is_rpc: bool,
    has_method: bool,
}

impl Skim {
    pub(super) fn of(bytes: &[u8]) -> Self {
        let mut skim = Self::default();
        skim.feed(bytes);
        skim
    }

    pub(super) fn feed(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            match byte {
                _ if self.escaped => self.escaped = false,
                b'\\' if self.in_string => self.escaped = true,
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => self.keep(byte),
                b'{' | b'[' => self.depth += 1,
                b':' if self.depth == 1 => self.end_key(),
                b',' if self.depth == 1 => self.end_value(),
                b'}' | b']' => {
                    if self.depth == 1 {
                        self.end_value();
                    }
                    self.depth = self.depth.saturating_sub(1);
                }
                _ if byte.is_ascii_whitespace() => {}
                _ => self.keep(byte),
            }
        }
    }

    pub(super) fn is_response(&self) -> bool {
        self.is_rpc && !self.has_method
    }

    pub(super) fn id(&self) -> Option<i64> {
        self.id
    }

    fn keep(&mut self, byte: u8) {
        if self.depth == 1 && self.token.len() < LONGEST_TOKEN {
            self.token.push(byte);
        }
    }

    fn end_key(&mut self) {
        self.key = std::mem::take(&mut self.token);
        self.is_rpc |= self.key == b"jsonrpc";
        self.has_method |= self.key == b"method";
    }

    fn end_value(&mut self) {
        let value = std::mem::take(&mut self.token);
        if std::mem::take(&mut self.key) == b"id" {
            self.id = id_of(&String::from_utf8_lossy(&value).into());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Skim;

    #[test]
    fn only_the_outermost_id_of_a_response_counts() {
        let read = |text: &str| {
            let skim = Skim::of(text.as_bytes());
            skim.id().filter(|_| skim.is_response())
        };
        assert_eq!(
            read(r#"{"result":{"id":1,"t":"\"},\"id\":2"},"jsonrpc":"2.0","id":7}"#),
            Some(7)
        );
        assert_eq!(read(r#"{"jsonrpc": "2.0", "id": "7", "result": {"content": [oops"#), Some(7));
        assert_eq!(read(r#"{"jsonrpc":"2.0","id":7,"method":"roots/list","#), None);
        assert_eq!(read("{ id: 7, name: 'printed by mistake' }"), None);
    }
}
