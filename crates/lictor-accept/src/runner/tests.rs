//! The runner must never pass falsely. These features use files alone, so no host is started.

use std::future::{pending, ready};

use serde_json::Value;

use super::*;

const LINUX: Machine = Machine { is_linux: true, is_ci: false };
const PASSES: &str = "When the file \"a\" is changed to \"1\"\nThen the file \"a\" holds \"1\"";
const FAILS: &str = "When the file \"a\" is changed to \"1\"\nThen the file \"a\" holds \"2\"";

fn scenario(tags: &str, steps: &str) -> String {
    format!("{tags}\nScenario: A title\n{steps}\n\n")
}

fn settings() -> Settings {
    Settings { binary: env::current_exe().unwrap(), ..Settings::default() }
}

async fn outcome(
    body: &str,
    settings: Settings,
    machine: Machine,
) -> (Result<Summary, AcceptError>, String) {
    let (text, mut output) = (format!("Feature: A feature\n\n{body}"), Vec::new());
    let sources = [("features/area/a.feature", text.as_str())];
    let summary = run(&sources, &settings, machine, pending(), &mut output).await;
    (summary, String::from_utf8(output).unwrap())
}

#[tokio::test]
async fn verdicts_reach_the_summary_the_output_and_junit() {
    let junit = tempfile::NamedTempFile::new().unwrap();
    let settings = Settings { junit: Some(junit.path().into()), ..settings() };
    let body = scenario("@AB-1", PASSES) + &scenario("@AB-2", FAILS);
    let (summary, output) = outcome(&body, settings, LINUX).await;
    assert_eq!(
        summary.unwrap(),
        Summary { passed: 1, failed: vec!["AB-2".into()], ..Summary::default() }
    );
    assert!(output.contains("features/area/a.feature:11: Then the file"), "{output}");
    assert!(output.ends_with("\nFAILED AB-2 A title\n1 passed, 1 failed\n"), "{output}");
    let xml = fs::read_to_string(junit.path()).unwrap();
    assert_eq!((xml.matches("<testcase ").count(), xml.matches("<failure ").count()), (2, 1));
}

#[tokio::test]
async fn an_undefined_step_fails() {
    let body = scenario("@AB-1", &format!("{PASSES}\nAnd all is well"));
    let (summary, output) = outcome(&body, settings(), LINUX).await;
    assert_eq!(summary.unwrap().failed, ["AB-1"]);
    assert!(output.contains("this step is not defined"), "{output}");
}

#[tokio::test]
async fn a_feature_that_could_prove_nothing_is_rejected() {
    let outline = format!("@AB-1\nScenario Outline: A title\n{PASSES}\n");
    let sound = scenario("@AB-2", PASSES);
    for (body, fault) in [
        (String::new(), "has no scenario"),
        (format!("{sound}Rule: Empty\n"), "has no scenario"),
        (outline.clone(), "at least one row"),
        (format!("{outline}\nExamples:\n| x |\n"), "at least one row"),
        (scenario("@AB-1 @allow.skipped", PASSES), "would hide a failure"),
        (scenario("@AB-1 @retry(3)", PASSES), "would hide a failure"),
        (format!("@retry\nRule: A rule\n{sound}"), "would hide a failure"),
        (format!("{outline}\n@retry\nExamples:\n| x |\n| 1 |\n"), "would hide a failure"),
        (scenario("@untitled", PASSES), "exactly one id"),
        (scenario("@AB-1 @AB-2", PASSES), "exactly one id"),
        (sound.repeat(2), "also used at"),
        (scenario("@AB-1", "When the file \"a\" is changed to \"1\""), "checks nothing"),
        (scenario("@AB-1", &format!("{PASSES}\n{PASSES}")), "exactly one When"),
        (format!("Scenaro: Misspelt\n{FAILS}\n\n{sound}"), "a.feature"),
    ] {
        let (summary, _) = outcome(&body, settings(), LINUX).await;
        let Err(error @ AcceptError::Unsound(_)) = summary else { panic!("{body}: {summary:?}") };
        assert!(error.to_string().contains(fault), "{body}: {error}");
    }
}

#[tokio::test]
async fn tags_select_by_id_row_or_folder_and_must_select_something() {
    let rows =
        format!("@AB-2\nScenario Outline: Rows\n{PASSES}\n\nExamples:\n| x |\n| 1 |\n| 2 |\n");
    let body = scenario("@AB-1", PASSES) + &rows;
    let select = async |tags: &str| {
        outcome(&body, Settings { tags: Some(tags.into()), ..settings() }, LINUX).await.0
    };
    for (tags, passed) in [("@area", 3), ("@AB-2", 2), ("@AB-2.2", 1), ("not @AB-2", 1)] {
        assert_eq!(select(tags).await.unwrap().passed, passed, "{tags}");
    }
    assert!(matches!(select("@AB-3").await, Err(AcceptError::NoScenarios)));
    assert!(matches!(select("@AB-1 and").await, Err(AcceptError::Tags(_))));
    let nothing = run(&[], &settings(), LINUX, pending(), &mut Vec::new()).await;
    assert!(matches!(nothing, Err(AcceptError::NoScenarios)));
}

#[tokio::test]
async fn a_scenario_that_cannot_run_is_named_and_fails_in_ci() {
    let body = scenario("@AB-1", PASSES) + &scenario("@AB-2 @needs-linux", PASSES);
    let elsewhere = Machine { is_linux: false, is_ci: false };
    let (summary, output) = outcome(&body, settings(), elsewhere).await;
    assert_eq!(summary.unwrap().skipped, ["AB-2"]);
    assert!(output.contains("skip  AB-2") && output.ends_with("1 passed, 0 failed, 1 skipped\n"));
    let (summary, _) = outcome(&body, settings(), Machine { is_ci: true, ..elsewhere }).await;
    assert_eq!(summary.unwrap().failed, ["AB-2"]);
}

#[tokio::test]
async fn a_scenario_may_need_a_program() {
    let body = scenario("@AB-1 @needs-sh", PASSES) + &scenario("@AB-2 @needs-no-such", PASSES);
    let (summary, output) = outcome(&body, settings(), LINUX).await;
    assert_eq!(summary.unwrap().skipped, ["AB-2"]);
    assert!(output.contains("it needs no-such"), "{output}");
}

#[tokio::test]
async fn fail_fast_starts_nothing_after_a_failure() {
    let body = String::from_iter((1..=100).map(|id| scenario(&format!("@AB-{id}"), FAILS)));
    let (summary, _) = outcome(&body, Settings { fail_fast: true, ..settings() }, LINUX).await;
    assert!((1..100).contains(&summary.unwrap().failed.len()));
}

#[tokio::test]
async fn a_target_that_is_not_the_scenarios_own_is_never_sent() {
    for call in ["fetches \"http://elsewhere.invalid/\"", "reads \"../../elsewhere\""] {
        let body =
            scenario("@AB-1", &format!("When coder {call}\nThen the answer is \"completed\""));
        let (_, output) = outcome(&body, settings(), LINUX).await;
        assert!(output.contains("is not this scenario's own"), "{output}");
    }
}

#[tokio::test]
async fn each_report_has_what_passed_failed_and_did_not_run() {
    let directory = tempfile::tempdir().unwrap();
    let read = |name| fs::read_to_string(directory.path().join(name)).unwrap();
    let (report, tags) = (Some(directory.path().into()), Some("not @AB-5".into()));
    let undefined = format!("{PASSES}\nAnd all is well\nAnd the file \"a\" exists");
    let scenarios = [
        ("1", PASSES),
        ("2", FAILS),
        ("3", &undefined),
        ("4 @needs-no-such", PASSES),
        ("5", FAILS),
    ];
    let body =
        String::from_iter(scenarios.map(|(id, steps)| scenario(&format!("@AB-{id}"), steps)));
    outcome(&body, Settings { report, tags, ..settings() }, LINUX).await.0.unwrap();

    let json: Value = read("cucumber.json").parse().unwrap();
    let statuses = |element: &Value| {
        let steps = element["steps"].as_array().unwrap().iter();
        Vec::from_iter(steps.map(|step| step["result"]["status"].as_str().unwrap())).join(" ")
    };
    assert_eq!(
        Vec::from_iter(json[0]["elements"].as_array().unwrap().iter().map(statuses)),
        ["passed passed", "passed failed", "passed passed undefined skipped", "skipped skipped"]
    );
    let xml = read("junit.xml");
    assert_eq!(
        ["<testcase ", "<failure ", "<skipped"].map(|it| xml.matches(it).count()),
        [4, 2, 1]
    );
    let page = read("report.html");
    for said in ["FAILED: 2 scenarios", "it needs no-such", "AB-5: ", "not selected"] {
        assert!(page.contains(said), "{said}: {page}");
    }
}

#[tokio::test]
async fn a_run_with_no_verdict_replaces_older_reports_with_its_cause() {
    let directory = tempfile::tempdir().unwrap();
    let settings = Settings { report: Some(directory.path().into()), ..settings() };
    outcome(&scenario("@AB-1", PASSES), settings.clone(), LINUX).await.0.unwrap();
    let ended = run(&[], &settings, LINUX, ready(()), &mut Vec::new()).await;
    assert!(matches!(ended, Err(AcceptError::Interrupted)));
    for name in ["report.html", "cucumber.json", "junit.xml"] {
        let text = fs::read_to_string(directory.path().join(name)).unwrap();
        assert!(text.contains("the run was interrupted") && !text.contains("AB-1"), "{text}");
    }
}
