//! Writes a resource so that a rule matches it and nothing else.

use lictor_core::Capability;
use lictor_policy::{Caller, Effect, Policy, Query, Rule};
use serde_json::Value;

/// What a rule needs in order to allow just one capability.
pub(super) struct Exact {
    pub(super) pattern: String,
    /// Pins the resource down, where no pattern can.
    pub(super) when: Option<String>,
    pub(super) private_network: bool,
}

impl Exact {
    /// The plainest form that is seen to load and to allow the capability.
    pub(super) fn of(capability: &Capability, private: bool) -> Option<Self> {
        let condition = format!("resource == '{}'", cel_text(&capability.resource));
        let forms = patterns(capability).into_iter().map(|pattern| (pattern, None));
        forms.chain([("**".to_owned(), Some(condition))]).find_map(|(pattern, when)| {
            let closed = Self { pattern, when, private_network: false };
            if closed.allows(capability, private) {
                return Some(closed);
            }
            Some(Self { private_network: true, ..closed })
                .filter(|it| it.allows(capability, private))
        })
    }

    fn allows(&self, capability: &Capability, private: bool) -> bool {
        let rule = Rule::allow("trial").actions([capability.action.as_str()]);
        let rule = rule.resources([&self.pattern]).private_network(self.private_network);
        let policy = Policy::builder().rule(self.when.iter().fold(rule, Rule::when)).build();
        let caller = Caller::new("trial");
        let query = Query::new(&caller, capability, &Value::Null, &Value::Null);
        policy.is_ok_and(|it| it.decide(&query.with_private(private)).effect() == Effect::Allow)
    }
}

fn patterns(Capability { action, resource, .. }: &Capability) -> Vec<String> {
    let escaped = || {
        let escape = |letter| match letter {
            '*' | '?' | '[' | '{' | '}' => format!("[{letter}]"),
            _ => letter.to_string(),
        };
        String::from_iter(resource.chars().map(escape))
    };
    match action.as_str().split(':').next().unwrap_or_default() {
        // The second is for a name that starts like something else: `!a`, `~/a`.
        "fs" => vec![escaped(), format!("./{}", escaped())],
        "model" | "tool" | "prompt" => vec![escaped()],
        // In URLs, URIs, hosts and commands only `*` is special, and nothing escapes it.
        _ if resource.contains('*') => Vec::new(),
        _ => vec![resource.clone()],
    }
}

fn cel_text(text: &str) -> String {
    let escape = |letter: char| match letter {
        '\'' | '"' | '\\' | ..' ' | '\u{7f}'.. => format!("\\U{:08x}", u32::from(letter)),
        _ => letter.to_string(),
    };
    text.chars().map(escape).collect()
}
