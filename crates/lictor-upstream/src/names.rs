//! The names under which upstreams' tools appear.
//!
//! A name depends on the configuration and on that one tool, never on what else is listed. So no
//! tool can take over another's name, or change it by coming or going.

use lictor_core::Digest;

use crate::UpstreamSettings;

const LONGEST: usize = 64;
const HASH_DIGITS: usize = 8;
/// Kept for the built-in tools of later releases.
const RESERVED_PREFIX: &str = "lictor_";
/// The host's own tools, with those that only some hosts have.
const RESERVED: [&str; 15] = [
    "ask_person",
    "delete_file",
    "edit_file",
    "get_call",
    "http_request",
    "list_calls",
    "list_dir",
    "move_file",
    "read_file",
    "read_mandate",
    "relay_answer",
    "run_command",
    "search_files",
    "withdraw_call",
    "write_file",
];

/// `text` with an underscore for each character that some runtime would reject.
pub(crate) fn plain(text: &str) -> String {
    text.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' }).collect()
}

/// The name that agents use for `tool`. `prefixes` are those of all the upstreams.
pub(crate) fn of_tool(upstream: &UpstreamSettings, tool: &str, prefixes: &[&str]) -> String {
    let joined = format!("{}{tool}", upstream.prefix);
    let mut name = plain(&joined);
    let is_anothers =
        |prefix: &&str| prefix.len() > upstream.prefix.len() && joined.starts_with(prefix);
    let is_reserved = RESERVED.contains(&&*name) || name.starts_with(RESERVED_PREFIX);
    let is_free = !is_reserved && !prefixes.iter().any(is_anothers);
    if name == joined && name.len() <= LONGEST && is_free && !looks_hashed(&name) {
        return name;
    }
    name.truncate(LONGEST - HASH_DIGITS - 1);
    name.push('_');
    let hash = Digest::of(format!("{}/{tool}", upstream.name)).to_string();
    name.extend(hash.chars().take(HASH_DIGITS));
    name
}

fn looks_hashed(name: &str) -> bool {
    name.rsplit_once('_').is_some_and(|(_, end)| {
        end.len() == HASH_DIGITS
            && end.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::Transport;

    #[test]
    fn names_that_would_clash_are_told_apart() {
        let named = |name| UpstreamSettings::new(name, Transport::Http(String::new()));
        let (shop, shop_eu) = (named("shop"), named("shop-eu"));
        let bare = UpstreamSettings { prefix: String::new(), ..named("bare") };
        let name = |upstream, tool: &str| of_tool(upstream, tool, &["shop_", "shop_eu_", ""]);

        assert_eq!(name(&shop, "get_sum"), "shop_get_sum");
        assert_eq!(name(&shop_eu, "stock"), "shop_eu_stock");
        assert_eq!(name(&bare, "stock"), "stock");
        let dashed = name(&shop, "get-sum");
        let awkward = [
            name(&shop, "get.sum"),
            name(&shop, "eu_stock"),
            name(&shop, &dashed["shop_".len()..]),
            name(&shop, &"é".repeat(90)),
            name(&shop, &"é".repeat(91)),
            name(&bare, "shop_get_sum"),
            name(&bare, "read_file"),
            name(&bare, "lictor_status"),
            dashed,
        ];
        assert_eq!(BTreeSet::from_iter(&awkward).len(), awkward.len());
        for name in awkward {
            assert!(looks_hashed(&name) && name.len() <= LONGEST && plain(&name) == name, "{name}");
        }
    }
}
