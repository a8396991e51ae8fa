use lictor_core::Capability;
use lictor_policy::{Caller, Ceiling, Effect, Pattern, Policy, Query, Rule, normalise_url};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::{builder, capability, on, policy, summary};

/// `ACTION PATTERN`, from an alphabet so small that patterns and resources often meet.
fn entry() -> impl Strategy<Value = String> {
    prop_oneof![
        r"fs:read (a|ab|a\*|\*b|\*|\*\*)(/(a|ab|a\*|\*b|\*|\*\*)){0,2}",
        r"http:read https://(a\.x|b\.a\.x|\*\.x|\*\*\.a\.x|\*)(/(a|A|a%2Fb|a\*|\*|\*\*)){0,2}",
        r"net:connect (a\.x|\*\.x|b\*\.a\.x|\*):(1|\*)",
        r"proc:spawn (a|a/b|\*)( (a|a\*|\*|\*\*)){0,2}",
        r"tool:call (a|ab|\*)/(a|a\*|\*\*)",
    ]
}

fn wanted() -> impl Strategy<Value = Capability> {
    prop_oneof![
        r"fs:read (\.|(a|b|ab)(/(a|b|ab)){0,2})",
        r"http:read https://(a\.x|b\.a\.x)(/(a|a|A|b|ab|a%2Fb|a;b|\.\.%2Fa|)){1,3}",
        r"net:connect (a\.x|b\.a\.x|x):(1|2)",
        r"proc:spawn (a|a/b)( (a|ab|'a b')){0,2}",
        r"tool:call (a|ab)/(a|ab|a/b)",
    ]
    .prop_map(|text| capability(&text))
}

#[derive(Clone, Debug)]
struct Sketch {
    id: String,
    effect: Effect,
    entry: String,
    agents: &'static [&'static str],
    conditional: bool,
}

impl Sketch {
    fn rule(&self) -> Rule {
        let rule = on(Rule::new(&self.id, self.effect), &self.entry);
        let rule = rule.agents(self.agents.iter().copied());
        if self.conditional { rule.when("facts.flag") } else { rule }
    }

    /// Whether it applies, worked out with no index and no CEL.
    fn applies(&self, wanted: &Capability, flag: Option<bool>) -> bool {
        let (action, text) = self.entry.split_once(' ').unwrap();
        let allows = self.effect == Effect::Allow;
        let matches = || {
            if allows {
                return Pattern::parse(&wanted.action, text).unwrap().matches(&wanted.resource);
            }
            // An allow rule's exception matches as a deny rule does, and is never indexed.
            let rest = on(Rule::allow("rest"), &format!("{action} **")).except([text]);
            let Ok(rest) = builder([rest]).build() else { return true };
            !rest.allows_unconditionally(&Caller::new("coder"), wanted)
        };
        action == wanted.action.as_str()
            && self.agents.contains(&"coder")
            && (!self.conditional || flag.unwrap_or(!allows))
            && matches()
    }
}

fn sketches() -> impl Strategy<Value = Vec<Sketch>> {
    let effect = select(&[Effect::Allow, Effect::Allow, Effect::Allow, Effect::Ask, Effect::Deny]);
    let agents = select(vec![&["coder"][..], &["tester"], &["coder", "tester"]]);
    vec((effect, entry(), agents, prop::bool::weighted(0.05)), 0..30).prop_map(|drawn| {
        let sketch = |(place, (effect, entry, agents, conditional))| Sketch {
            id: format!("r{place:02}"),
            effect,
            entry,
            agents,
            conditional,
        };
        drawn.into_iter().enumerate().map(sketch).collect()
    })
}

fn scan(sketches: &[Sketch], wanted: &Capability, flag: Option<bool>) -> String {
    let ids = |effect| {
        let applying = sketches.iter().filter(|it| it.effect == effect && it.applies(wanted, flag));
        Vec::from_iter(applying.map(|sketch| sketch.id.as_str()))
    };
    match (&ids(Effect::Deny)[..], &ids(Effect::Ask)[..], &ids(Effect::Allow)[..]) {
        ([deny, ..], _, _) => format!("permission_denied {deny}"),
        ([], [], [allow, ..]) => format!("allow {allow}"),
        ([], [], []) => "permission_required".into(),
        ([], asks, _) => format!("ask {}", asks.join(" ")),
    }
}

fn decided(policy: &Policy, caller: &Caller, wanted: &Capability, flag: Option<bool>) -> String {
    summary(&policy.decide(&Query::new(caller, wanted, &Value::Null, &json!({"flag": flag}))))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_indexed_decision_equals_a_plain_scan(
        sketches in sketches(),
        queries in vec((wanted(), any::<Option<bool>>()), 30),
    ) {
        let (policy, caller) = (policy(sketches.iter().map(Sketch::rule)), Caller::new("coder"));
        for (wanted, flag) in queries {
            let decided = decided(&policy, &caller, &wanted, flag);
            prop_assert_eq!(&decided, &scan(&sketches, &wanted, flag), "{}", wanted);
            if policy.allows_unconditionally(&caller, &wanted) {
                prop_assert!(decided.starts_with("allow"));
            }
            if !policy.could_allow(&caller, &wanted.action) {
                prop_assert!(decided.starts_with("permission_"));
            }
        }
    }

    #[test]
    fn the_order_of_rules_never_matters(
        (one, other) in sketches().prop_flat_map(|all| (Just(all.clone()), Just(all).prop_shuffle())),
        queries in vec((wanted(), any::<Option<bool>>()), 30),
    ) {
        let [one, other] = [one, other].map(|sketches| policy(sketches.iter().map(Sketch::rule)));
        prop_assert_eq!(one.hash(), other.hash());
        for (wanted, flag) in queries {
            let (caller, facts) = (Caller::new("coder"), json!({"flag": flag}));
            let query = Query::new(&caller, &wanted, &Value::Null, &facts);
            prop_assert_eq!(one.explain(&query), other.explain(&query));
        }
    }

    #[test]
    fn a_narrowed_ceiling_never_allows_more(
        sketches in sketches(),
        ceilings in [vec(entry(), 0..20), vec(entry(), 0..20)],
        queries in vec(wanted(), 30),
    ) {
        let policy = policy(sketches.iter().map(Sketch::rule));
        let [first, second] = ceilings.map(|entries| Ceiling::parse(entries).unwrap());
        let wide = Caller::new("coder").narrow(&first);
        let narrow = wide.clone().narrow(&second).narrow(&Ceiling::unlimited());
        for wanted in queries {
            let expected = if first.admits(&wanted) && second.admits(&wanted) {
                decided(&policy, &wide, &wanted, None)
            } else {
                "outside_ceiling".into()
            };
            prop_assert_eq!(decided(&policy, &narrow, &wanted, None), expected);
        }
    }

    #[test]
    fn a_normal_url_is_its_own_normal_form(
        paths in vec(r"(/|\\|\.|%|2e|2E|2F|25|%32|a|é|;|C\||\?| ){0,12}", 30),
    ) {
        for path in paths {
            let url = normalise_url(&format!("http://A.example./{path}")).unwrap();
            prop_assert_eq!(normalise_url(url.url().as_str()), Ok(url));
        }
    }

    #[test]
    fn any_text_is_a_pattern_or_an_error_that_quotes_it(
        texts in vec(r#"(https://)?[a1é*?\[\]{},!^/\\.:%'"@# -]{1,10}"#, 20),
    ) {
        for text in &texts {
            for action in ["fs:read", "http:read", "net:connect", "proc:spawn", "tool:call"] {
                match Pattern::parse(&action.into(), text) {
                    Ok(pattern) => prop_assert_eq!(pattern.as_str(), text),
                    Err(error) => {
                        let quoted = format!("{text:?}");
                        prop_assert!(error.message.starts_with(&quoted));
                    }
                }
            }
        }
    }

    #[test]
    fn any_text_is_a_condition_or_an_error_in_when(
        when in r#"(args\.a|facts|has\(|\.all\(x,|[-()\[\]{}?:!.,'"\\é1]| && |b'|0x| in ){1,8}"#,
    ) {
        match builder([on(Rule::deny("r"), "tool:call **").when(when)]).build() {
            Ok(policy) => {
                prop_assert!(crate::verdict(&policy, "tool:call a/b").starts_with("permission_"));
            }
            Err(error) => prop_assert_eq!(error.field, "when"),
        }
    }
}
