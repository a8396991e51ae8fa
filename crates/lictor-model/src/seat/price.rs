//! What each class of token costs.

use lictor_core::Decimal;

use crate::Usage;

const MILLION: u64 = 1_000_000;
/// Keeps every product of a price and a count within what a decimal holds.
const DEAREST: u64 = 1_000_000_000;

/// A seat's prices, in US dollars a million tokens. Zero is a price.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Price {
    input: Decimal,
    output: Decimal,
    cache_read: Decimal,
    cache_write: Decimal,
    cache_write_long: Option<Decimal>,
}

impl Price {
    /// The cache's prices start out as that of input.
    pub fn per_million(input: Decimal, output: Decimal) -> Self {
        Self { input, output, cache_read: input, cache_write: input, cache_write_long: None }
    }

    /// The price of input that is read from the provider's cache.
    pub fn cache_read(self, cache_read: Decimal) -> Self {
        Self { cache_read, ..self }
    }

    /// The price of input that is written to the cache for the usual time.
    pub fn cache_write(self, cache_write: Decimal) -> Self {
        Self { cache_write, ..self }
    }

    /// The price of input that is cached for longer, such as an hour. Without it, a request for
    /// that is one of the [special rates](crate::Unbounded::SpecialRates).
    pub fn cache_write_long(self, price: Decimal) -> Self {
        Self { cache_write_long: Some(price), ..self }
    }

    pub(crate) fn covers_long_cache(self) -> bool {
        self.cache_write_long.is_some()
    }

    pub(super) fn is_sound(self) -> bool {
        let all = [self.input, self.output, self.cache_read, self.cache_write, self.long_write()];
        all.iter().all(|price| (Decimal::ZERO..=DEAREST.into()).contains(price))
    }

    pub(crate) fn of(self, usage: Usage) -> Decimal {
        sum(&[
            (usage.input, self.input),
            (usage.cache_read, self.cache_read),
            (usage.cache_write, self.cache_write),
            (usage.cache_write_long, self.long_write()),
            (usage.output, self.output),
        ])
    }

    /// The provider decides what is cached, so all input is taken at the dearest class.
    pub(crate) fn at_most(self, input: u64, output: u64, caches_long: bool) -> Decimal {
        let long = if caches_long { self.long_write() } else { Decimal::ZERO };
        let dearest = self.input.max(self.cache_read).max(self.cache_write).max(long);
        sum(&[(input, dearest), (output, self.output)])
    }

    fn long_write(self) -> Decimal {
        self.cache_write_long.unwrap_or(self.cache_write)
    }
}

fn sum(classes: &[(u64, Decimal)]) -> Decimal {
    let amounts = classes.iter().map(|(tokens, price)| price.saturating_mul((*tokens).into()));
    (amounts.fold(Decimal::ZERO, Decimal::saturating_add) / Decimal::from(MILLION)).normalize()
}
