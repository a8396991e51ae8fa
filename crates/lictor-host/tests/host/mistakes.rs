//! Each mistake gets its file, its line and its fix. The line at fault ends with `#!`.

use crate::site::{Site, assert_has};

const RULE: &str = "[[rules]]\nid = 'first'\neffect = 'allow'\nactions = ['fs:read']\n\
    resources = ['**']\n\n[[rules]]";
const BUDGET: &str = "[[budgets]]\nid = 'b'\nactions = ['fs:*']\n";
const CREDENTIAL: &str = "[credentials.api]\nsecret = { env = 'KEY' }\n";

#[track_caller]
pub(crate) fn assert_caught(before: &str, cases: &[(&str, &str)]) {
    let site = Site::new();
    for (text, fix) in cases {
        let text = format!("# A heading.\n{before}{text}\n");
        let line = 1 + text.lines().position(|line| line.ends_with("#!")).unwrap();
        for saved in [text.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
            let complaint = site.complaint(saved);
            assert_has(&complaint, fix);
            assert_has(&complaint, &format!("{}/host.toml:{line}: ", site.project.display()));
            assert!(!complaint.contains("hunter2"), "{complaint}");
        }
    }
}

#[test]
fn unknown_keys_name_the_nearest() {
    let cases = [
        ("[server]\nlistne = 'x' #!", "server.listne: unknown key; did you mean \"listen\"?"),
        ("[sever] #!\nlisten = 'x'", "did you mean \"server\"?"),
        ("[agent.coder] #!", "did you mean \"agents\"?"),
        ("[[rule]] #!", "did you mean \"rules\"?"),
        ("[agents.a]\n\napi_key = 'hunter2' #!", "choose from token, ceiling"),
        ("[people.a]\nroles = [\n'auditor',\n'aprover', #!\n]", "did you mean \"approver\"?"),
        ("[policy]\ndefault = 'allow' #!", "choose from ask, deny"),
        ("[seats.fast] #!", "api is missing"),
        ("[store]\npostgres = 'postgres://u:hunter2@db' #!", "env"),
    ];
    assert_caught("", &cases);
}

#[test]
fn values_of_the_wrong_kind() {
    let cases = [
        ("[http]\ntimeout = 30 #!", "such as \"500ms\", \"30s\""),
        ("[http]\ntimeout = 'soon' #!", "not a duration"),
        ("[http]\ntimeout = '0s' #!", "write a longer duration"),
        ("[approvals]\nexpire_after = '9999999y' #!", "\"100y\" at most"),
        ("[http]\nextra_ca = 'hunter2' #!", "write a list in brackets"),
        ("[server]\nlisten = 7420 #!", "\"127.0.0.1:7420\""),
        ("[server]\nlisten = '127.0.0.1:70000' #!", "a port up to 65535"),
        ("[limits]\nbody = 'large' #!", "\"16MiB\""),
        ("[limits]\njson_depth = 101 #!", "100 at most"),
        ("[limits]\nconnections = 0 #!", "a whole number from 1"),
        ("[limits]\nconnections = -1 #!", "a whole number from 1"),
        ("[policy]\ndefault = 0 #!", "text in double quotes"),
        ("server = 'hunter2' #!", "write a table"),
        ("[telemetry]\notlp_endpoint = 'localhost:4318' #!", "\"http://127.0.0.1:4318\""),
        ("[telemetry]\notlp_endpoint = 'http://u:hunter2@127.0.0.1' #!", "OTLP_HEADERS"),
    ];
    assert_caught("", &cases);
}

#[test]
fn slips_of_syntax() {
    let cases = [
        ("[rules] #!\nid = 'a'", "write [[rules]]"),
        ("[[server]] #!", "write [server]"),
        ("[[agents]] #!\nname = 'a'", "write [agents.NAME]"),
        ("[agents]\ncoder = 'hunter2' #!", "write [agents.NAME]"),
        ("[policy]\ndefault = “ask” #!", "straight quotes"),
        ("[[rules]]\nwhen = \"agent == \"a\"\" #!", "put single quotes around it"),
        ("[policy]\ndefault = ask #!", "put text in double quotes"),
        ("[policy]\ndefault\u{a0}= 'ask' #!", "no-break space"),
        ("[policy]\ndefault = 'ask'\ndefault = 'deny' #!", "it is set already"),
        ("[agents.a]\nceiling = ['a' 'b'] #!", "a comma between items"),
        ("[store]\ndir = \"C:\\Users\\me\" #!", "forward slashes"),
        ("[store]\ndir = \"data\\new\" #!", "forward slashes"),
        ("[store]\ndir = 'data\\state' #!", "forward slashes"),
        ("[store]\ndir = 'C:/state' #!", "drive letter"),
    ];
    assert_caught("", &cases);
}

#[test]
fn a_pasted_secret_is_never_repeated() {
    let cases = [
        ("token = 'hunter2' #!", "{ env = \"NAME\" }"),
        ("token = hunter2 #!", "{ env = \"NAME\" }"),
        ("token = \"hunter2 #!", "{ env = \"NAME\" }"),
        ("token = ['hunter2'] #!", "{ env = \"NAME\" }"),
        ("token = { value = 'hunter2' } #!", "{ env = \"NAME\" }"),
        ("token = { hunter2 = 'x' } #!", "{ env = \"NAME\" }"),
        ("token = { env = 'sk-hunter2' } #!", "a variable's name"),
        ("token = { env = 'A', file = 'hunter2' } #!", "just one of"),
        ("token = { command = 'echo hunter2' } #!", "as a list"),
        ("token = { command = ['echo hunter2'] } #!", "its own place"),
        ("token = { command = [] } #!", "name a program"),
    ];
    assert_caught("[agents.a]\n", &cases);
}

#[test]
fn rules_that_could_not_work() {
    assert_caught(RULE, &[(" #!\neffect = 'deny'", "id is missing; add id = ")]);
    assert_caught(RULE, &[(" #!\nid = 'r'\neffect = 'deny'\nactions = ['fs:*']", "[\"**\"]")]);
    assert_caught(RULE, &[("\nid = 'first' #!\neffect = 'deny'", "used twice")]);
    assert_caught(RULE, &[("\nid = 'r'\neffect = 0 #!", "text in double quotes")]);
    let cases = [
        ("resources = [\n'a',\n'/etc/**', #!\n]", "is absolute"),
        ("resources = [\"src\\temp\"] #!", "backslash"),
        ("resources = ['a']\nagents = ['codr'] #!\n[agents.coder]", "did you mean \"coder\"?"),
        ("resources = ['a']\napprovers = ['p'] #!\n[people.p]\nroles = ['auditor']", "approvers"),
        ("resources = ['a']\nwhen = 'args.size >' #!", "rule \"r\", when"),
        ("resource = ['a'] #!", "did you mean \"resources\"?"),
    ];
    assert_caught(&format!("{RULE}\nid = 'r'\neffect = 'ask'\nactions = ['fs:*']\n"), &cases);
}

#[test]
fn budgets_that_could_not_work() {
    let cases = [
        ("unit = 'dollars' #!\nlimit = 1", "currency code"),
        ("unit = 'usd'\nlimit = '$5' #!", "no symbol or comma"),
        ("unit = 'usd'\nlimit = '1,5' #!", "no symbol or comma"),
        ("unit = 'usd'\nlimit = inf #!", "up to 28 digits"),
        ("unit = 'usd'\nlimit = 0.1234567890123456789012345678901 #!", "up to 28 digits"),
        ("unit = 'calls'\nlimit = -1 #!", "write 0 or more"),
        ("unit = 'calls'\nlimit = 1\nwindow = 'daily' #!", "\"day\""),
    ];
    assert_caught(BUDGET, &cases);
}

#[test]
fn credentials_that_could_not_work() {
    let cases = [
        ("for = [\n'https://a.example/**',\n'http://a.example/**', #!\n]", "allow_cleartext"),
        ("for = ['a.example'] #!", "https://"),
        ("for = [] #!", "credentials.api.for"),
        ("for = ['https://a.example']\nformat = 'Bearer hunter2' #!", "{secret}"),
        ("for = ['https://a.example']\nheader = 'Authorization: hunter2' #!", "header"),
    ];
    assert_caught(CREDENTIAL, &cases);
}

#[test]
fn members_and_places_that_could_not_work() {
    let cases = [
        ("[people.ops] #!", "write roles = [\"approver\""),
        ("[agents.'../up'] #!", "starts with a letter or a digit"),
        ("[agents.\"a\\nb\"] #!", "agents.a\\nb"),
        ("[agents.a]\nceiling = [\n'fs:read **',\n'src/**', #!\n]", "\"fs:read src/**\""),
        ("[workspace]\nroot = 'gone' #!", "is not a directory"),
        ("[store]\ndir = '..' #!", "contains the workspace"),
        ("[store]\ndir = 'host.toml/state' #!", "a file is in the way"),
        ("[http]\nextra_ca = ['gone.pem'] #!", "cannot be read"),
        ("[http]\nextra_ca = ['host.toml'] #!", "PEM"),
    ];
    assert_caught("", &cases);
}

#[test]
fn files_that_are_not_text_or_not_there() {
    let site = Site::new();
    assert_has(&site.complaint(b"\n# caf\xe9\n"), "host.toml:2: the file is not UTF-8");
    assert_has(&site.complaint(b"[\0h\0t\0t\0p\0]\0"), "save it with the encoding UTF-8");
    assert_has(&site.load_named("gone.toml").unwrap_err().to_string(), "gone.toml does not exist");
}
