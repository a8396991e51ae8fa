//! The fix for a name that is not known.

/// How many known names a message lists before it gives up.
const MAX_LISTED: usize = 12;

/// Offers the nearest of `known` if one is close to `name`, and else lists them.
pub(crate) fn suggest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let lower = name.to_lowercase();
    let distance = |other: &str| strsim::osa_distance(&lower, &other.to_lowercase());
    match known.iter().map(|other| (distance(other), other)).min() {
        None => "none is declared".to_owned(),
        Some((distance, nearest)) if distance <= name.chars().count().div_ceil(3) => {
            format!("did you mean \"{nearest}\"?")
        }
        Some((_, nearest)) if known.len() > MAX_LISTED => format!("the nearest is \"{nearest}\""),
        Some(_) => format!("choose from {}", known.join(", ")),
    }
}
