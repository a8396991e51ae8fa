use lictor_agent::evaluator::Verdict::{Accepted, Rejected, Unjudged};

use super::site::{SECRET, expect, sites};

const CHECK: &str = "command = ['./acceptance/check']";

#[tokio::test]
async fn its_exit_status_decides_and_it_reads_what_lies_beside_it() {
    let script = "#!/bin/sh\ndiff answer \"$(dirname \"$0\")/cases/expected\"";
    for site in sites().await {
        site.write("acceptance/check", script);
        site.write("acceptance/cases/expected", "42\n");
        // This one shares its directory with the workspace, the state and the configuration.
        site.write("check.sh", script);
        site.write("cases/expected", "42\n");
        for command in [
            CHECK,
            "command = ['sh', '-e', 'acceptance/check']",
            "command = ['/bin/sh', '{base}/acceptance/check']",
            "command = ['./check.sh']",
            "command = ['diff', 'answer', 'cases/expected']",
        ] {
            site.write("work/answer", "41\n");
            expect(&site.judge(command).await, Rejected, "< 41");
            site.write("work/answer", "42\n");
            expect(&site.judge(command).await, Accepted, "accepted");
        }
    }
}

#[tokio::test]
async fn the_work_changes_neither_it_nor_the_workspace_and_sees_nothing_of_the_host() {
    let work = "echo x > made && echo wrote the copy
        for f in check.sh acceptance/check acceptance/new work/made; do echo x >> {base}/$f; done
        cat {base}/lictor.toml {base}/work/solve.sh {base}/.env; ls {base}/state; env";
    for site in sites().await {
        site.write("work/solve.sh", work);
        site.write(".env", "a neighbour's dot file");
        for program in ["acceptance/check", "check.sh"] {
            site.write(program, "#!/bin/sh\nsh solve.sh; exit 1");
            let judgement = site.judge(&format!("command = ['./{program}']")).await;
            expect(&judgement, Rejected, "wrote the copy");
            for seen in ["workspace.root", "for f in", "lictor.db", "neighbour", "CARGO"] {
                assert!(!judgement.reason.contains(seen), "{judgement:?}");
            }
            assert_eq!(site.read(program), "#!/bin/sh\nsh solve.sh; exit 1");
        }
        assert!(
            !site.base.join("work/made").exists() && !site.base.join("acceptance/new").exists()
        );
        assert_eq!(site.base.join("state/snapshots").read_dir().unwrap().count(), 0);
    }
}

#[tokio::test]
async fn one_that_cannot_run_or_does_not_end_by_itself_gives_no_verdict() {
    for site in sites().await {
        expect(&site.judge(CHECK).await, Unjudged, "check that it exists");
        expect(&site.judge("command = ['no-such-program']").await, Unjudged, "no-such-program");
        expect(&site.judge("command = ['sh', 'acceptance/gone.sh']").await, Unjudged, "gone.sh");
        for (script, words) in [
            ("exit 0", "is executable"),
            ("#!/no/such/shell\nexit 0", "#! line"),
            ("#!/usr/bin/env no-such-shell\nexit 0", "no-such-shell"),
            ("#!/bin/sh\nkill -KILL $$", "signal 9"),
        ] {
            site.write("acceptance/check", script);
            let judgement = site.judge(CHECK).await;
            expect(&judgement, Unjudged, words);
            assert!(judgement.snapshot.is_some());
        }
        site.write("acceptance/check", "#!/bin/sh\ntrap 'exit 0' TERM; sleep 600 & wait");
        expect(&site.judge(&format!("{CHECK}\ntimeout = '1s'")).await, Unjudged, "timeout");
        site.write("acceptance/check", "#!/bin/sh\n./the-work-is-missing");
        expect(&site.judge(CHECK).await, Rejected, "the-work-is-missing");
    }
}

#[tokio::test]
async fn its_output_is_scrubbed_and_bounded() {
    for site in sites().await {
        site.write("work/key", SECRET);
        let script = "#!/bin/sh\necho first; yes $(cat key) | head -n 50000; echo last >&2; exit 3";
        site.write("acceptance/check", script);
        let judgement = site.judge(CHECK).await;
        for words in ["first", "[redacted]", "[truncated", "last"] {
            expect(&judgement, Rejected, words);
        }
        let reason = judgement.reason;
        assert!(reason.len() < 9000 && !reason.contains("made-") && !reason.contains("6789"));
        let judgement = site.judge(&format!("{CHECK}\nreveal = 'verdict'")).await;
        assert_eq!(judgement.reason, "The evaluator rejected the work.");
    }
}
