//! Looking through the catalogue.

use lictor::{BoxError, Context, EffectKind, Parent, Refusal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::catalogue::{Product, money};
use crate::gate::{Gate, Kitchen};
use crate::step::{Planned, READ, Step};

const MOST_PRODUCTS: usize = 50;
const LONGEST_QUERY: usize = 200;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct FindProducts {
    /// Words of its name, such as "oat milk". Left out, all products.
    query: Option<String>,
}

impl Step for FindProducts {
    const NAME: &'static str = "find_products";
    const ABOUT: &'static str = "Find products, with their prices in euros and how much your \
        kitchen usually takes. To buy one, start with submit_need.";
    const ACTION: &'static str = READ;
    const EFFECT: EffectKind = EffectKind::Read;
    type Plan = String;

    async fn plan(&self, _: &Gate, _: Context<'_>) -> Result<Planned<String>, Refusal> {
        let query = self.query.as_deref().unwrap_or_default();
        if query.len() > LONGEST_QUERY {
            return Err(Refusal::invalid(format!("Keep the query to {LONGEST_QUERY} bytes.")));
        }
        Ok((self.on("catalogue"), Ok(query.to_lowercase())))
    }

    async fn run(self, query: String, gate: &Gate, call: &Parent) -> Result<Value, BoxError> {
        let matches = |product: &&Product| {
            let text = format!("{} {} {}", product.id, product.name, product.family).to_lowercase();
            query.split_whitespace().all(|word| text.contains(word))
        };
        Ok(listed(gate.catalogue.products().filter(matches), gate, Kitchen(call.caller())))
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct FindAlternatives {
    /// Its id, from find_products.
    product: String,
}

impl Step for FindAlternatives {
    const NAME: &'static str = "find_alternatives";
    const ABOUT: &'static str = "Find the products that can stand in for one.";
    const ACTION: &'static str = READ;
    const EFFECT: EffectKind = EffectKind::Read;
    type Plan = ();

    async fn plan(&self, gate: &Gate, _: Context<'_>) -> Result<Planned<()>, Refusal> {
        gate.catalogue.product(&self.product).map(|_| (self.on("catalogue"), Ok(())))
    }

    async fn run(self, (): (), gate: &Gate, call: &Parent) -> Result<Value, BoxError> {
        let alternatives = gate.catalogue.alternatives(gate.catalogue.product(&self.product)?);
        Ok(listed(alternatives, gate, Kitchen(call.caller())))
    }
}

fn listed<'a>(
    mut all: impl Iterator<Item = &'a Product>,
    gate: &Gate,
    kitchen: Kitchen<'_>,
) -> Value {
    let show = |product: &Product| {
        json!({
            "product": product.id,
            "name": product.name,
            "unit": product.unit,
            "price": money(product.price),
            "lead_days": product.lead_days,
            "in_stock": product.in_stock,
            "allowed": kitchen.may_buy(&product.id),
            "you_usually_take": gate.catalogue.habit(kitchen.name(), &product.family),
        })
    };
    let products = Vec::from_iter(all.by_ref().take(MOST_PRODUCTS).map(show));
    json!({"today": gate.today(), "products": products, "truncated": all.next().is_some()})
}
