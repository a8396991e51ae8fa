//! When a need is wanted, and the ways in which the wholesaler can meet it. Days are in UTC.

use jiff::ToSpan;
use jiff::civil::Date;
use lictor::{Decimal, Refusal};
use serde::{Deserialize, Serialize};

use crate::catalogue::{Product, money};

const FURTHEST_DAYS: i32 = 90;
const LARGEST_QUANTITY: u32 = 100_000;
const EXPRESS_DAYS: u8 = 1;
const EXPRESS_FEE: u32 = 15;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Delivery {
    /// Exactly this day.
    #[serde(rename = "deliver_on")]
    On(Date),
    /// As soon as can be, and no later than this day.
    #[serde(rename = "deliver_by")]
    By(Date),
}

/// What is bought, when it comes, and what it costs.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Terms {
    pub(crate) product: String,
    pub(crate) quantity: u32,
    pub(crate) unit: String,
    pub(crate) price: Decimal,
    pub(crate) express: bool,
    pub(crate) deliver_on: Date,
    /// In euros, with any fee.
    pub(crate) total: Decimal,
}

impl Delivery {
    pub(crate) fn read(
        on: Option<&str>,
        by: Option<&str>,
        today: Date,
    ) -> Result<Option<Self>, Refusal> {
        match (on, by) {
            (Some(_), Some(_)) => Err(Refusal::invalid(
                "Give deliver_on for an exact day, or deliver_by for a latest one, and not both.",
            )),
            (Some(text), None) => Ok(Some(Self::On(day("deliver_on", text, today)?))),
            (None, Some(text)) => Ok(Some(Self::By(day("deliver_by", text, today)?))),
            (None, None) => Ok(None),
        }
    }

    /// Standard delivery where it is in time, and express where that is sooner or the only way.
    pub(crate) fn ways(self, product: &Product, quantity: u32, today: Date) -> Vec<Terms> {
        let way = |express| {
            let earliest = earliest(product, express, today);
            let deliver_on = match self {
                Self::On(day) => (earliest <= day).then_some(day),
                Self::By(day) => (earliest <= day).then_some(earliest),
            };
            let terms = Terms {
                product: product.id.clone(),
                quantity,
                unit: product.unit.clone(),
                price: money(product.price),
                express,
                deliver_on: deliver_on.filter(|_| product.in_stock)?,
                total: Decimal::ZERO,
            };
            Some(terms.totalled())
        };
        let mut ways = Vec::from_iter([false, true].into_iter().filter_map(way));
        ways.dedup_by_key(|terms| terms.deliver_on);
        ways
    }
}

impl Terms {
    pub(crate) fn totalled(self) -> Self {
        let fee = Decimal::from(if self.express { EXPRESS_FEE } else { 0 });
        Self { total: money(self.price * Decimal::from(self.quantity) + fee), ..self }
    }

    /// Rules compare whole numbers, since a condition has no decimals.
    pub(crate) fn total_cents(&self) -> i64 {
        i64::try_from(money(self.total).mantissa()).unwrap_or(i64::MAX)
    }

    /// Its name among a request's options.
    pub(crate) fn option(&self) -> String {
        format!("{}{}", self.product, if self.express { "-express" } else { "" })
    }
}

pub(crate) fn earliest(product: &Product, express: bool, today: Date) -> Date {
    today.saturating_add(i32::from(if express { EXPRESS_DAYS } else { product.lead_days }).days())
}

pub(crate) fn day(field: &str, text: &str, today: Date) -> Result<Date, Refusal> {
    let (first, last) = (today.saturating_add(1.day()), today.saturating_add(FURTHEST_DAYS.days()));
    let day = text.parse().ok().filter(|day: &Date| day.to_string() == text);
    day.filter(|day| (first..=last).contains(day)).ok_or_else(|| {
        Refusal::invalid(format!("Write {field} as YYYY-MM-DD, a day from {first} to {last}."))
    })
}

pub(crate) fn quantity(asked: u32) -> Result<u32, Refusal> {
    let fix = || format!("Give a quantity from 1 to {LARGEST_QUANTITY}, in the product's unit.");
    Some(asked)
        .filter(|n| (1..=LARGEST_QUANTITY).contains(n))
        .ok_or_else(|| Refusal::invalid(fix()))
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    const TODAY: Date = date(2028, 2, 27);

    #[test]
    fn a_day_is_a_plain_date_in_the_next_ninety() {
        for text in ["2028-02-28", "2028-02-29", "2028-05-27"] {
            assert_eq!(day("deliver_on", text, TODAY).unwrap().to_string(), text);
        }
        for text in ["2028-02-27", "2028-02-30", "2028-05-28", "2028-03-01T23:00", "20280301", ""] {
            assert!(day("deliver_on", text, TODAY).is_err(), "{text}");
        }
    }

    #[test]
    fn express_is_offered_only_where_it_helps() {
        let products: Vec<Product> =
            serde_json::from_str(include_str!("../demo/products.json")).unwrap();
        let ways = |delivery: Delivery| {
            let told = |way: Terms| format!("{} {} {}", way.option(), way.deliver_on, way.total);
            Vec::from_iter(delivery.ways(&products[0], 10, TODAY).into_iter().map(told))
        };
        let express = "oat-milk-express 2028-02-28 27.00";
        assert_eq!(ways(Delivery::On(date(2028, 3, 5))), ["oat-milk 2028-03-05 12.00"]);
        assert_eq!(ways(Delivery::By(date(2028, 3, 5))), ["oat-milk 2028-02-29 12.00", express]);
        assert_eq!(ways(Delivery::On(date(2028, 2, 28))), [express]);
        assert!(ways(Delivery::By(TODAY)).is_empty());
    }
}
