use lictor_agent::evaluator::Verdict::{Accepted, Rejected, Unjudged};

use super::site::{expect, sites};

const KEYS: &str = "cases = 'acceptance/cases.json'\nrun = ['./add']";
const CASES: &str = r#"[{"args": ["1"], "input": "1\n", "output": "2"},
    {"name": "large", "args": ["7000"], "input": "77\n", "output": "7077\n"}]"#;

#[tokio::test]
async fn only_work_that_answers_every_case_passes() {
    for site in sites().await {
        site.write("acceptance/cases.json", CASES);
        expect(&site.judge(KEYS).await, Rejected, "./add cannot be started");
        for (work, verdict, words) in [
            ("read n; echo $(($1 + n))", Accepted, "2 in all"),
            ("exit 0", Rejected, "It printed nothing"),
            ("echo 2", Rejected, "case 2 of 2"),
            ("read n; echo $(($1 + n)); exit 1", Rejected, "exited with status 1"),
            ("read n; echo $(($1 + n)); echo and more", Rejected, "case 1 of 2"),
            ("echo 2; yes '' | head -n 90000; echo more", Rejected, "case 1 of 2"),
            ("echo 2; kill -KILL $$", Rejected, "signal 9"),
        ] {
            site.write("work/add", &format!("#!/bin/sh\n{work}"));
            expect(&site.judge(KEYS).await, verdict, words);
        }
        site.write("work/add", "#!/bin/sh\necho 2; sleep 600");
        expect(&site.judge(&format!("{KEYS}\ntimeout = '1s'")).await, Rejected, "timeout");
        let keys = KEYS.replace("./add", "no-such-interpreter");
        expect(&site.judge(&keys).await, Unjudged, "sandbox.read");
    }
}

#[tokio::test]
async fn the_work_sees_no_cases_and_leaves_nothing_for_the_next() {
    let work = "#!/bin/sh\ncat {base}/acceptance/cases.json >&2
        for mark in mark $HOME/mark $TMPDIR/mark ../mark; do cat $mark; echo x > $mark; done 2>/dev/null
        read n; echo $(($1 + n))";
    for site in sites().await {
        site.write("acceptance/cases.json", CASES);
        site.write("work/add", work);
        expect(&site.judge(KEYS).await, Accepted, "every case");
        site.write("work/add", "#!/bin/sh\ncat {base}/acceptance/cases.json");
        let judgement = site.judge(KEYS).await;
        assert!(
            judgement.verdict == Rejected && !judgement.reason.contains("7077"),
            "{judgement:?}"
        );
    }
}

#[tokio::test]
async fn a_rejection_withholds_the_expected_answer_unless_told_otherwise() {
    for site in sites().await {
        site.write("acceptance/cases.json", CASES);
        site.write("work/add", "#!/bin/sh\necho 2");
        for (reveal, has_input, has_answer) in [
            ("", true, false),
            ("reveal = 'everything'", true, true),
            ("reveal = 'verdict'", false, false),
        ] {
            let reason = site.judge(&format!("{KEYS}\n{reveal}")).await.reason;
            assert_eq!((reason.contains("7000"), reason.contains("7077")), (has_input, has_answer));
        }
    }
}
