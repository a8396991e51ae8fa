use lictor_agent::evaluator::Verdict::{Accepted, Rejected, Unjudged};
use lictor_core::Digest;
use rustix::fs::{CWD, FileType, Mode, mknodat};

use super::site::{Site, expect, sites};

const LIST: &str = "command = ['sh', '-c', 'find . | sort | xargs']";

#[tokio::test]
async fn its_hash_is_as_documented_and_is_taken_before_anything_runs() {
    for site in sites().await {
        site.write("work/a/b", "text");
        site.write("work/a.sh", "#!");
        site.link("work/l", "a/b");
        let lines = [("d", "", "a"), ("f", "text", "a/b"), ("x", "#!", "a.sh"), ("l", "a/b", "l")];
        let lines = lines.map(|(kind, text, path)| format!("{kind} {} {path}\0", Digest::of(text)));
        let expected = Some(Digest::of(format!("lictor-snapshot-1\0{}", lines.concat())));
        assert_eq!(site.judge("command = ['rm', '-r', 'a']").await.snapshot, expected);
        site.write("work/a/b", "other");
        assert_ne!(site.judge(LIST).await.snapshot, expected);
    }
}

#[tokio::test]
async fn it_leaves_out_the_hosts_files_special_files_and_links_that_lead_out() {
    for site in sites().await {
        site.write("work/kept", "");
        site.write("work/target/built", "");
        site.write("work/ops.token", "made-up-token-of-ops");
        site.write("acceptance/expected", "42");
        std::fs::hard_link(site.base.join("work/ops.token"), site.base.join("work/twin")).unwrap();
        mknodat(CWD, site.base.join("work/pipe"), FileType::Fifo, Mode::RWXU, 0).unwrap();
        for (link, target) in [
            ("absolute", "{base}/work/kept"),
            ("here", "."),
            ("shell", "/bin/sh"),
            ("out1", "{base}/acceptance/expected"),
            ("out2", "../acceptance/expected"),
            ("out3", "here/../acceptance/expected"),
        ] {
            site.link(&format!("work/{link}"), target);
        }
        let person = "[people.ops]\nroles = ['operator']\ntoken = { file = 'work/ops.token' }";
        let judgement = site.judge(&format!("{LIST}\nexclude = ['target']\n{person}")).await;
        assert_eq!(judgement.reason.lines().nth(1), Some(". ./absolute ./here ./kept ./shell"));
        expect(&site.judge("command = ['cat', 'absolute']").await, Accepted, "");
    }
}

#[tokio::test]
async fn one_that_is_too_large_is_not_judged() {
    let site = Site::new();
    site.write("work/a", "123456");
    site.write("work/b", "123456");
    for (limit, words) in [("max_size = 11", "max_size"), ("max_files = 1", "max_files")] {
        let judgement = site.judge(&format!("{LIST}\n{limit}")).await;
        expect(&judgement, Unjudged, words);
        assert_eq!(judgement.snapshot, None);
    }
    assert!(site.judge(&format!("{LIST}\nmax_size = 12\nmax_files = 2")).await.snapshot.is_some());
}

#[tokio::test]
async fn a_rejection_quotes_no_file_that_the_agent_may_not_read() {
    let quote = "command = ['sh', '-c', 'cat src/a; cat private/a; exit 1']";
    let rule = |effect: &str, action: &str, pattern: &str| {
        let id = format!("{effect}-{}", pattern.len());
        format!(
            "[[rules]]\nid='{id}'\neffect='{effect}'\nactions=['{action}']\nresources=['{pattern}']\n"
        )
    };
    let all = rule("allow", "fs:*", "**");
    for mut site in sites().await {
        site.write("work/src/a", "my own");
        site.write("work/private/a", "salaries");
        for (rules, reveal, words, is_quoted) in [
            (all.clone(), "output", "my own", true),
            (rule("allow", "fs:write", "**"), "output", "my own", true),
            (all.clone() + &rule("deny", "fs:read", "private/**"), "everything", "my own", false),
            (all.clone() + &rule("ask", "fs:read", "private/**"), "output", "withheld", false),
            (rule("allow", "fs:*", "src/**"), "output", "withheld", false),
            (rule("allow", "fs:*", "src/**"), "everything", "my own", true),
        ] {
            site.rules = rules;
            let judgement = site.judge(&format!("{quote}\nreveal = '{reveal}'")).await;
            expect(&judgement, Rejected, words);
            assert_eq!(judgement.reason.contains("salaries"), is_quoted, "{}", site.rules);
        }
    }
}
