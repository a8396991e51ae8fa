//! What the wholesaler sells, and what each kitchen has taken before.

use std::collections::BTreeMap;

use lictor::{Decimal, Refusal, Unit};
use serde::Deserialize;

/// With the largest quantity, this keeps every total far inside what a decimal and a fact can hold.
const HIGHEST_PRICE: u32 = 1_000_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Catalogue {
    products: Vec<Product>,
    /// The quantities, by kitchen and family.
    past_deliveries: BTreeMap<String, BTreeMap<String, Vec<u32>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Product {
    pub(crate) id: String,
    pub(crate) name: String,
    /// Products of one family can stand in for each other.
    pub(crate) family: String,
    pub(crate) unit: String,
    pub(crate) price: Decimal,
    pub(crate) lead_days: u8,
    pub(crate) in_stock: bool,
}

impl Catalogue {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let catalogue: Self = serde_json::from_str(text).map_err(|why| why.to_string())?;
        for (place, product) in catalogue.products.iter().enumerate() {
            let fault = product.fault(&catalogue.products[..place]);
            fault.map_or(Ok(()), |fix| Err(format!("the product {:?}: {fix}", product.id)))?;
        }
        for name in catalogue.kitchens() {
            crate::demo::kitchen_name(name)
                .map_err(|fix| format!("the kitchen {name:?}: {fix}"))?;
        }
        Ok(catalogue)
    }

    pub(crate) fn kitchens(&self) -> impl Iterator<Item = &str> {
        self.past_deliveries.keys().map(String::as_str)
    }

    pub(crate) fn products(&self) -> impl Iterator<Item = &Product> {
        self.products.iter()
    }

    pub(crate) fn product(&self, id: &str) -> Result<&Product, Refusal> {
        self.products().find(|product| product.id == id).ok_or_else(|| {
            Refusal::invalid(format!("There is no product {id:?}. find_products gives their ids."))
        })
    }

    pub(crate) fn alternatives<'a>(&'a self, to: &'a Product) -> impl Iterator<Item = &'a Product> {
        self.products().filter(|other| other.family == to.family && other.id != to.id)
    }

    /// The median of a kitchen's past deliveries. Orders made here never move it, or an agent could
    /// raise it step by step.
    pub(crate) fn habit(&self, kitchen: &str, family: &str) -> Option<u32> {
        let mut past = self.past_deliveries.get(kitchen)?.get(family)?.clone();
        past.sort_unstable();
        past.get(past.len() / 2).copied()
    }
}

impl Product {
    fn fault(&self, earlier: &[Self]) -> Option<&'static str> {
        let is_plain = |letter: char| matches!(letter, 'a'..='z' | '0'..='9' | '-');
        let is_price = self.price > Decimal::ZERO && self.price <= HIGHEST_PRICE.into();
        if self.id.is_empty() || !self.id.chars().all(is_plain) || self.id.ends_with("-express") {
            Some("write its id with a-z, 0-9 and -, and do not end it with -express")
        } else if earlier.iter().any(|other| other.id == self.id) {
            Some("its id is used twice")
        } else if !is_price || self.price.normalize().scale() > 2 {
            Some("write a price in whole cents, from \"0.01\" to \"1000000\"")
        } else if self.lead_days == 0 {
            Some("lead_days is 1 or more")
        } else if earlier.iter().any(|other| other.family == self.family && other.unit != self.unit)
        {
            Some("give it the same unit as the rest of its family")
        } else {
            None
        }
    }
}

#[expect(clippy::expect_used, reason = "it is a currency code")]
pub(crate) fn euros() -> Unit {
    "eur".parse().expect("a unit")
}

/// An amount with two decimals, as it is shown, signed and charged.
pub(crate) fn money(mut amount: Decimal) -> Decimal {
    amount.rescale(2);
    amount
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_in_the_catalogue_is_named() {
        let products = include_str!("../demo/products.json");
        let good = format!(r#"{{"products": {products}, "past_deliveries": {{"one": {{}}}}}}"#);
        assert!(Catalogue::parse(&good).is_ok());
        for (right, wrong, told) in [
            (r#""1.20""#, r#""1.205""#, "whole cents"),
            (r#""1.20""#, r#""-1.20""#, "whole cents"),
            (r#""soy-milk""#, r#""oat-milk""#, "used twice"),
            (r#""soy-milk""#, r#""soy/milk""#, "write its id"),
            (r#""spice""#, r#""milk""#, "same unit"),
            (r#""one""#, r#""../one""#, "the kitchen"),
        ] {
            let fault = Catalogue::parse(&good.replace(right, wrong)).err().unwrap();
            assert!(fault.contains(told), "{wrong}: {fault}");
        }
    }
}
