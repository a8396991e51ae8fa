use std::time::Duration;

use lictor_agent::scores::{Finished, Observation, Receipt, Scores};
use serde_json::json;

use super::site::{Open, Site, sites};

async fn grade(open: &Open, retain: Duration) -> Receipt {
    let run = Finished { id: "r1".into(), agent: "coder".into(), record: json!({"turns": 3}) };
    let scorer = open.bench.scorer("s", open.config.evaluation.scorers["s"].clone());
    Scores(&open.bench.kernel).grade("s", &*scorer, &run, retain).await
}

const DAY: Duration = Duration::from_hours(24);

#[tokio::test]
async fn a_command_gives_a_score_or_is_inconclusive_and_never_zero_by_default() {
    for site in sites().await {
        site.write("scorers/grade", "#!/bin/sh");
        let open = site.open("scorers.s.command = ['scorers/grade']").await;
        let scripts = [
            ("grep -q '\"turns\":3' && echo 0.25", Some(0.25)),
            (r#"echo '{"score": 0, "reason": "Poor."}'"#, Some(0.0)),
            (r#"echo '{"inconclusive": "Unclear."}'"#, None),
            (r#"echo '{"score": 1, "inconclusive": "Both."}'"#, None),
            ("echo '{}'", None),
            ("echo 7", None),
            ("echo 1; exit 1", None),
            ("true", None),
        ];
        for (script, expected) in scripts {
            site.write("scorers/grade", &format!("#!/bin/sh\n{script}"));
            let receipt = grade(&open, DAY).await;
            let score = match receipt.score.observation {
                Observation::Score { score, .. } => Some(score),
                Observation::Inconclusive { .. } => None,
            };
            assert!(score == expected && receipt.saved, "{script}: {receipt:?}");
            assert_eq!(Scores(&open.bench.kernel).of("r1").await.unwrap(), [receipt.score]);
        }
        assert_eq!(open.records("scored").await.len(), scripts.len());
        assert_eq!(Scores(&open.bench.kernel).of("r").await.unwrap(), []);
    }
}

#[tokio::test]
async fn a_model_is_paid_once_and_a_score_that_is_not_read_back_is_not_called_saved() {
    let site = Site::new();
    site.write("rubric.md", "Fewer turns are better.");
    site.will_say(r#"{"reason": "Brisk.", "score": 0.9}"#);
    let seat = site.seat().await;
    let open = site.open(&format!("{seat}[scorers.s]\nseat = 'wise'\nrubric = 'rubric.md'")).await;
    let expected = Observation::Score { score: 0.9, reason: "Brisk.".into() };
    // The write succeeds, and the item has expired by the time that it is read.
    let lost = grade(&open, Duration::ZERO).await;
    assert!(!lost.saved && lost.warning.is_some(), "{lost:?}");
    let kept = grade(&open, DAY).await;
    assert!(kept.saved && kept.warning.is_none(), "{kept:?}");
    assert_eq!([&lost.score.observation, &kept.score.observation], [&expected; 2]);
    assert_eq!(site.prompts().len(), 1);
}
