use lictor_policy::{Policy, Rule, UrlError, normalise_url};

use crate::{on, policy, verdict};

#[test]
fn every_spelling_comes_to_one_resource() {
    for (written, resource) in [
        ("HTTPS://A.Example.:443", "https://a.example/"),
        ("http://bücher.example:8080/é", "http://xn--bcher-kva.example:8080/%C3%A9"),
        ("http://0x7f.1/", "http://127.0.0.1/"),
        ("http://2130706433./", "http://127.0.0.1/"),
        ("http://[::ffff:7f00:1]:81/", "http://127.0.0.1:81/"),
        ("http://[0:0::1]/", "http://[::1]/"),
        ("http://a/b/../c/./%2e%2E/d\\e", "http://a/d/e"),
        ("http://a/%61%7e%2f%3a", "http://a/a~%2F%3A"),
        ("http://a/%%32%46/%+1", "http://a/%252F/%25+1"),
        ("http://a//b?c#d", "http://a//b"),
    ] {
        assert_eq!(normalise_url(written).unwrap().resource(), resource);
    }
    let sent = normalise_url("http://A/%61?b=%2f&c#d").unwrap();
    assert_eq!(sent.url().as_str(), "http://a/a?b=%2f&c");
}

#[test]
fn what_cannot_be_judged_is_refused() {
    assert_eq!(normalise_url("file:///etc/passwd"), Err(UrlError::Scheme));
    assert_eq!(normalise_url("http://:pw@a.example/"), Err(UrlError::Userinfo));
    for text in ["a.example/b", "http://", "http://a..example/", "http://a../", "http://*.a/"] {
        assert!(matches!(normalise_url(text), Err(UrlError::Malformed(_))), "{text}");
    }
}

fn get(policy: &Policy, path: &str) -> String {
    let url = normalise_url(&format!("https://a.example{path}")).unwrap();
    verdict(policy, &format!("http:read {}", url.resource()))
}

/// Paths that some server would route to `/admin/users`.
const DISGUISES: [&str; 17] = [
    "/admin/users",
    "//admin/users",
    "/admin//users",
    "/admin/users/",
    "/ADMIN/users",
    "/%61dmin/users",
    "/%2561dmin/users",
    "/admin%2Fusers",
    "/admin%5cusers",
    "/admin\\users",
    "/admin;v=1/users",
    "/admin%3Bv/users",
    "/.%2Fadmin/users",
    "/public/..%2Fadmin/users",
    "/public/%2e%2e%2fadmin/users",
    "/public/..;/admin/users",
    "/public/%252e%252e/admin/users",
];

#[test]
fn no_disguise_dodges_a_deny_an_ask_or_an_exception() {
    let site = on(Rule::allow("site"), "http:read https://a.example/**");
    let admin = "https://a.example/admin/users";
    let with = |rule| policy([site.clone(), on(rule, &format!("http:read {admin}"))]);
    for (policy, expected) in [
        (with(Rule::deny("admin")), "permission_denied admin"),
        (with(Rule::ask("admin")), "ask admin"),
        (policy([site.clone().except([admin])]), "permission_required"),
    ] {
        for path in DISGUISES {
            assert_eq!(get(&policy, path), expected, "{path}");
        }
        for path in ["/@scope%2Fname", "/admins/users", "/A//b;c", "/v1..v2"] {
            assert_eq!(get(&policy, path), "allow site", "{path}");
        }
    }
}

#[test]
fn no_disguise_stretches_an_allow_or_a_denys_exception() {
    let public = "https://a.example/public/**";
    let allowing = policy([on(Rule::allow("public"), &format!("http:read {public}"))]);
    let denying = policy([
        on(Rule::allow("public"), "http:read **"),
        on(Rule::deny("rest"), "http:read https://a.example").except([public]),
    ]);
    for policy in [allowing, denying] {
        for path in DISGUISES.iter().chain(&["/PUBLIC/a", "/public%2Fa", "/public/..%5Cadmin"]) {
            assert!(get(&policy, path).starts_with("permission_"), "{path}");
        }
        for path in ["/public", "/public/", "/public/A%20b", "/public/a%2Fb", "/public//a;b"] {
            assert_eq!(get(&policy, path), "allow public", "{path}");
        }
    }
}

#[test]
fn a_pattern_may_itself_have_escapes() {
    let policy = policy([
        on(Rule::allow("project"), "http:read https://a.example/p/Team%2fapp/**"),
        on(Rule::allow("one-level"), "http:read https://a.example/files/*"),
        on(Rule::deny("scope"), "http:read https://a.example/@corp/**"),
    ]);
    assert_eq!(get(&policy, "/p/Team%2Fapp/issues"), "allow project");
    assert_eq!(get(&policy, "/p/Team/app/issues"), "permission_required");
    assert_eq!(get(&policy, "/files/a%2Fb"), "permission_required");
    assert_eq!(get(&policy, "/%40corp%2fkit"), "permission_denied scope");
}
