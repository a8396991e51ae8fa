//! Switches one guard off, to prove that the specification notices.
//!
//! The switch is compiled only with the `sabotage` feature, which refuses to build without debug
//! assertions. In every other build [`bypassed`] is the constant `false`.

#[cfg(all(feature = "sabotage", not(debug_assertions)))]
compile_error!("the `sabotage` feature switches guards off, and must not be in a release build");

/// Whether `LICTOR_SABOTAGE` names this guard.
#[cfg(feature = "sabotage")]
#[expect(clippy::disallowed_methods, reason = "the check runs the real binary, once a guard")]
pub fn bypassed(guard: &str) -> bool {
    static NAMED: std::sync::OnceLock<String> = std::sync::OnceLock::new();
    NAMED.get_or_init(|| std::env::var("LICTOR_SABOTAGE").unwrap_or_default()) == guard
}

/// Always `false`: this build has no switch.
#[cfg(not(feature = "sabotage"))]
#[inline(always)]
pub const fn bypassed(_guard: &str) -> bool {
    false
}
