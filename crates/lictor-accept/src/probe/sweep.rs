//! Clears away what this run has left at a deployment, and what one that was killed left long ago.
//! What belongs to a run that may still be going is not touched.

use lictor::Timestamp;
use serde_json::json;

use super::line::Request;
use super::{FOLDER, Probe, items};

/// No run lasts this many seconds.
const ABANDONED_AFTER: i64 = 3600;
/// Replicas may each have a folder of their own, so one look that finds nothing is not enough.
const CLEAN_LOOKS: usize = 4;
const MOST_LOOKS: usize = 40;

impl Probe {
    pub(crate) async fn sweep(&self) -> Result<(), String> {
        if self.extras.get().is_none() {
            return Ok(());
        }
        self.withdraw_calls().await?;
        self.revoke_mandates().await?;
        self.delete_files().await
    }

    fn is_to_go(&self, name: &str) -> bool {
        let began = name.split_once('-').and_then(|(seconds, _)| seconds.parse::<i64>().ok());
        let is_abandoned =
            began.is_some_and(|it| it < Timestamp::now().as_second() - ABANDONED_AFTER);
        name.starts_with(&self.mark) || is_abandoned
    }

    async fn withdraw_calls(&self) -> Result<(), String> {
        let list = Request::get("/v1/calls?status=pending_approval&limit=1000");
        let list = self.fetch("probe", list).await?;
        for id in items(&list["calls"]).filter_map(|call| call["call_id"].as_str()) {
            let shown = self.send("prober", Request::get(format!("/v1/approvals/{id}"))).await?;
            let path = shown.json["arguments"]["path"].as_str().unwrap_or_default();
            if path.rsplit_once('/').is_some_and(|(_, name)| self.is_to_go(name)) {
                // Any answer will do: if it cannot be withdrawn, it is no longer parked.
                let withdrawal = Request::post(format!("/v1/calls/{id}/withdraw"), &json!({}));
                self.send("probe", withdrawal).await?;
            }
        }
        Ok(())
    }

    /// The list is newest first. One that is not on its first page expires within minutes.
    async fn revoke_mandates(&self) -> Result<(), String> {
        let list = self.fetch("prober", Request::get("/v1/mandates")).await?;
        let own = items(&list["mandates"]).filter(|mandate| {
            let is_first = items(&mandate["ancestors"]).next().is_none();
            mandate["holder"] == self.mark && mandate["status"] == "active" && is_first
        });
        for id in own.filter_map(|mandate| mandate["id"].as_str()) {
            let revocation = Request::post(format!("/v1/mandates/{id}/revoke"), &json!({}));
            self.fetch("prober", revocation).await?;
        }
        Ok(())
    }

    async fn delete_files(&self) -> Result<(), String> {
        let mut clean = 0;
        for _ in 0..MOST_LOOKS {
            let listing = self.call("list_dir", json!({"path": FOLDER})).await?;
            let names = items(&listing.json["result"]["entries"]).map(|it| it["name"].as_str());
            clean += 1;
            for name in names.flatten().filter(|name| self.is_to_go(name)) {
                clean = 0;
                let answer = self.call("delete_file", json!({"path": format!("{FOLDER}/{name}")}));
                let answer = answer.await?;
                if !["completed", "failed: not_found"].contains(&answer.gist().as_str()) {
                    self.withdraw_calls().await?;
                    return Err(format!("deleting {name} gave {answer}"));
                }
            }
            if clean == CLEAN_LOOKS {
                return Ok(());
            }
        }
        Err(format!("files remain in {FOLDER}"))
    }
}
