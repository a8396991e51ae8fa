//! The policies that are measured.

use lictor::{Policy, PolicyBuilder, Rule};

/// `count` rules over files, URLs and tools, each with a prefix of its own.
pub(crate) fn distinct(count: usize) -> PolicyBuilder {
    (0..count).map(prefixed).fold(Policy::builder(), PolicyBuilder::rule)
}

/// The same, but every fifth rule denies a pattern that can match anywhere, which no index helps.
pub(crate) fn mixed(count: usize) -> PolicyBuilder {
    let rule = |n: usize| match n % 5 {
        4 => Rule::deny(format!("r{n}")).actions(["fs:*"]).resources([format!("**/*.secret{n}")]),
        _ => prefixed(n),
    };
    (0..count).map(rule).fold(Policy::builder(), PolicyBuilder::rule)
}

fn prefixed(n: usize) -> Rule {
    let rule =
        |action, resource| Rule::allow(format!("r{n}")).actions([action]).resources([resource]);
    match n % 5 {
        0 => rule("fs:*", format!("area{n}/**")),
        1 => rule("fs:read", format!("area{n}/src/**/*.rs")),
        2 => rule("http:*", format!("https://api{n}.example.com/v1/**")),
        3 => rule("tool:call", format!("shop{n}/*")).when("args.amount <= 20"),
        _ => rule("fs:write", format!("area{n}/docs/*.md")),
    }
}
