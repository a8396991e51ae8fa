//! A person's roles and passkeys, and for an operator everyone else's passkeys.

use lictor_core::{Authentication, Role};
use maud::{Markup, html};

use crate::console::gate::Visit;
use crate::console::passkeys::{Keyring, Party};
use crate::console::{EVERYONE, IN_CHARGE, Reply, layout, show};

pub(in crate::console) async fn show(visit: Visit) -> Reply {
    let person = &visit.person;
    let own = Keyring::of(&visit.host, person.name()).await?;
    let mut others =
        if person.has(Role::Operator) { Keyring::all(&visit.host).await? } else { Vec::new() };
    others.retain(|other| other.person != own.person);
    let has_provider = person.authentication() == Authentication::Oidc;
    let body = html! {
        div.card {
            h2 { b { (person.name()) } }
            p.meta {
                @for role in EVERYONE.iter().filter(|&&role| person.has(role)) { span.pill { (role) } }
                span { "signed in " @if has_provider { "with your organisation" } @else { "with a token" } }
            }
        }
        @if visit.has_any(IN_CHARGE) { (passkeys(&visit, &own)) }
        @if !others.is_empty() {
            h2.section { "Other people's passkeys" }
            p.lead { "Reset those of someone who has lost them. Their token alone can then add a new one, so first make sure that it is they who ask." }
            ul.rows {
                @for other in &others {
                    li.row {
                        p { b { (show::text(&other.person)) } " has " (show::count(other.keys.len(), "passkey")) }
                        form method="post" action=(visit.site.to("/passkeys/reset")) data-passkey[!own.keys.is_empty()] {
                            (visit.csrf()) input type="hidden" name="person" value=(other.person);
                            button.danger aria-label={ "Reset the passkeys of " (other.person) } { "Reset" }
                        }
                    }
                }
            }
        }
    };
    layout::framed(&visit, "Account", body).await
}

fn passkeys(visit: &Visit, own: &Keyring) -> Markup {
    html! {
        h2.section { "Your passkeys" }
        p.lead {
            "A rule can ask that each approval is signed with a passkey, so that a stolen token or link is not enough. "
            @if own.keys.is_empty() { "Add your first now: until you do, anyone with your token could." }
            @else { "To add or remove one, you first sign with one that you have." }
        }
        @if !own.keys.is_empty() {
            ul.rows {
                @for key in &own.keys {
                    li.row {
                        div {
                            p { b { (show::text(&key.label)) } }
                            p.meta {
                                span { "added " (show::time(key.added_at)) }
                                span { @match key.used_at { Some(time) => { "last used " (show::time(time)) }, None => "not used yet" } }
                            }
                        }
                        form method="post" action=(visit.site.to("/passkeys/remove")) data-passkey {
                            (visit.csrf()) input type="hidden" name="id" value=(key.id);
                            button.danger aria-label={ "Remove " (key.label) } { "Remove" }
                        }
                    }
                }
            }
        }
        @match Party::advice(visit, "/account") {
            Some(advice) => (advice),
            None => div.card {
                form.inline method="post" action=(visit.site.to("/passkeys/add")) data-passkey="add" {
                    (visit.csrf())
                    input name="label" maxlength="60" autocomplete="off" aria-label="A name for the passkey" placeholder="Its name";
                    button.primary { "Add a passkey" }
                }
            },
        }
    }
}
