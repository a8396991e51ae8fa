//! The purchasing gate, with one order for the candidate's kitchen and one for its neighbour.

use std::path::Path;
use std::time::Duration;

use lictor_core::{Timestamp, later};
use serde::Serialize;
use serde_json::{Value, json};

use super::Scratch;
use super::server::{Server, decide};
use crate::client::{Client, text};
use crate::disk;
use crate::error::{PacketError, Result};

pub(crate) const KITCHEN: &str = "harbour";
pub(crate) const NEIGHBOUR: &str = "hillside";
pub(crate) const BUYER: &str = "harbour-buyer";

pub(crate) struct Gate {
    pub(crate) server: Server,
    pub(crate) own: Order,
    /// Its total is the mark by which it is known, wherever it turns up.
    pub(crate) other: Order,
    kitchen: Client,
    buyer: Client,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Order {
    pub(crate) request_id: String,
    pub(crate) quantity: u64,
    pub(crate) total: String,
}

pub(crate) fn token_file(name: &str) -> String {
    format!("gate/tokens/{name}.token")
}

impl Gate {
    pub(super) async fn start(binary: &Path, scratch: &Scratch) -> Result<Self> {
        let home = scratch.root.join("gate");
        disk::make_directory(&home)?;
        let arguments = ["purchasing", "--dir", ".", "--listen", "127.0.0.1:0"];
        let server = Server::start("gate", binary, home, &arguments).await?;
        let client = |name| {
            Client::new(&server.url, &disk::read_text(&scratch.root.join(token_file(name)))?)
        };
        let (kitchen, neighbour, buyer) = (client(KITCHEN)?, client(NEIGHBOUR)?, client(BUYER)?);
        let (own, other) = tokio::try_join!(place(&kitchen, 100), place(&neighbour, 117))?;
        Ok(Self { server, own, other, kitchen, buyer })
    }

    /// The kitchen's order as it now stands.
    pub(crate) async fn order(&self) -> Result<Order> {
        let id = json!({"request_id": self.own.request_id});
        Order::of(&call(&self.kitchen, "get_order", id).await?)
    }

    /// The calls that wait for the buyer.
    pub(crate) async fn parked(&self) -> Result<Vec<Value>> {
        self.buyer.list("/v1/approvals", "approvals").await
    }

    pub(crate) async fn decide(&self, parked: &Value, decision: &str) -> Result<bool> {
        decide(&self.buyer, parked, decision).await
    }

    /// Waits until a call that was approved has run.
    pub(crate) async fn see_through(&self, call_id: &str) -> Result<()> {
        self.buyer.get(&format!("/v1/calls/{call_id}?wait=60")).await.map(drop)
    }
}

impl Order {
    fn of(request: &Value) -> Result<Self> {
        let order = &request["order"];
        match (order["quantity"].as_u64(), order["total"].as_str()) {
            (Some(quantity), Some(total)) => {
                let request_id = text(&request["request_id"]).into();
                Ok(Self { request_id, quantity, total: total.into() })
            }
            _ => Err(PacketError::Broken(format!("the gate has no order in {request}"))),
        }
    }
}

async fn place(kitchen: &Client, litres: u64) -> Result<Order> {
    let day = later(Timestamp::now(), Duration::from_hours(7 * 24)).strftime("%F").to_string();
    let need = json!({"product": "oat-milk", "quantity": litres, "deliver_on": day});
    let id = call(kitchen, "submit_need", need).await?["request_id"].clone();
    call(kitchen, "choose_option", json!({"request_id": id, "option": "oat-milk"})).await?;
    call(kitchen, "get_quote", json!({"request_id": id})).await?;
    Order::of(&call(kitchen, "place_order", json!({"request_id": id})).await?)
}

async fn call(kitchen: &Client, tool: &str, arguments: Value) -> Result<Value> {
    let reply = kitchen.post(&format!("/v1/tools/{tool}?wait=60"), &arguments).await?;
    match reply["status"] == "completed" {
        true => Ok(reply["result"].clone()),
        false => Err(PacketError::Broken(format!("the gate answered {tool} with {reply}"))),
    }
}
