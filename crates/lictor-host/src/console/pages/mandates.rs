//! What has been delegated to agents.

use lictor_core::Mandate;
use maud::{Markup, html};

use crate::console::gate::{Visit, query};
use crate::console::show::{self, Room};
use crate::console::{IN_CHARGE, Reply, layout};
use crate::text::visible;

pub(in crate::console) async fn show(visit: Visit) -> Reply {
    let page = visit.host.kernel.desk().mandates(visit.field("after").map(Into::into)).await?;
    let body = html! {
        @if page.items.is_empty() {
            (layout::empty("No mandate has been issued", html! { "A mandate lets an agent do a few things for a while. Issue one with " code { "lictor mandate issue" } "." }))
        }
        div.cards { @for mandate in &page.items { (card(&visit, mandate)) } }
        @if let Some(next) = &page.next {
            p.more { a.button href=(visit.site.to(&format!("/mandates{}", query(&[("after", next)])))) { "Older mandates" } }
        }
    };
    layout::framed(&visit, "Mandates", body).await
}

pub(in crate::console) async fn revoke(visit: Visit) -> Reply {
    visit.host.kernel.desk().revoke_mandate(Some(&visit.person), visit.param(0)).await?;
    Ok(visit.site.redirect("/mandates"))
}

fn card(visit: &Visit, mandate: &Mandate) -> Markup {
    let (is_live, mut room) = (mandate.ended(visit.store().now()).is_none(), Room::CARD);
    let allowed = Vec::from_iter(mandate.allow.iter().map(|entry| visible(entry))).join("\n");
    let budgets = mandate.budgets.as_array().into_iter().flatten();
    html! {
        article.card {
            h2 {
                b { (show::text(&mandate.agent)) }
                @if let Some(holder) = &mandate.holder { ", as " (show::brief(holder, 200)) }
            }
            p.meta {
                @match mandate.revoked_at {
                    Some(_) => span.pill.bad { "Revoked" },
                    None if is_live => span.pill.good { "In force" },
                    None => span.pill { "Expired" },
                }
                span { (mandate.id) }
                @if let Some(issuer) = &mandate.issuer { span { "issued by " (show::text(issuer)) } }
                @if let Some(parent) = mandate.ancestors.last() { span { "handed on from " (parent) } }
                span { (show::time(mandate.issued_at)) " to " (show::time(mandate.revoked_at.unwrap_or(mandate.expires_at))) }
            }
            figure { figcaption { "The most that it may ask for" } (room.block(&allowed)) }
            @for budget in budgets { figure { figcaption { "Budget" } (room.fields(budget)) } }
            @if mandate.claims.as_object().is_some_and(|claims| !claims.is_empty()) {
                figure { figcaption { "Claims" } (room.fields(&mandate.claims)) }
            }
            @if is_live && visit.has_any(IN_CHARGE) {
                form.row method="post" action=(visit.site.to(&format!("/mandates/{}/revoke", mandate.id))) {
                    (visit.csrf())
                    p.faint {
                        "Revoking also ends its waiting calls"
                        @if mandate.descendants > 0 { ", and " (show::count(mandate.descendants as usize, "mandate")) " handed on from it" } "."
                    }
                    button.danger { "Revoke" }
                }
            }
        }
    }
}
