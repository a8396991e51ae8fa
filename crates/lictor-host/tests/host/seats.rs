//! Seats in a configuration file.

use crate::mistakes::assert_caught;
use crate::site::{Site, assert_has};

const KEY: &str = "[credentials.key]\nsecret = { env = 'KEY' }\n";
const SEAT: &str = "[seats.fast]\napi = 'openai'\nmodel = 'm'\n";
const URL: &str = "base_url = 'https://a.example/v1'\n";

#[test]
fn mistakes_name_their_line() {
    let budget = "[[budgets]]\nid = 'b'\nunit = 'usd'\nlimit = 5\nactions = ['model:call']\n";
    let cases = [
        ("credential = 'kye' #!", "did you mean \"key\"?"),
        ("credential = 'hunter2' #!", "no such credential"),
        ("price = { input = '$2', output = 10 } #!", "price.input: write a number"),
        ("price = { input = 2, output = -1 } #!", "price.output: write a number"),
        ("price = { input = 2 } #!", "output is missing"),
        ("allow = ['hosted_tools'] #!", "hold = {"),
        ("allow = ['hosted_tool'] #!", "did you mean \"hosted_tools\"?"),
        ("max_output_tokens = 0 #!", "from 1"),
        (
            "credential = 'b'\n[credentials.b]\nsecret = { env = 'B' }\nfor = ['https://b.example'] #!",
            "does not cover",
        ),
        (&format!("{budget}resources = ['fsat'] #!"), "did you mean \"fast\"?"),
    ];
    assert_caught(&format!("{KEY}for = ['https://a.example']\n{SEAT}{URL}"), &cases);
    let cases = [
        ("base_url = 'a.example' #!", "https://"),
        ("base_url = 'https://me:hunter2@a.example' #!", "a password"),
        ("base_url = 'http://a.example/v1' #!", "allow_cleartext"),
    ];
    assert_caught(&format!("{KEY}{SEAT}credential = 'key'\n"), &cases);
}

#[test]
fn a_seats_credential_is_scrubbed_and_is_not_an_ordinary_one() {
    let text =
        format!("{KEY}{SEAT}{URL}credential = 'key'\nprice = {{ input = 0.15, output = 0 }}");
    let config = Site::new().load(text).unwrap();
    assert_eq!((config.seats.len(), config.credentials.len(), config.secrets.len()), (1, 0, 1));
    assert_has(&format!("{:?}", config.seats), "input: 0.15,");
}
