//! The approvals that are remembered.

use maud::html;

use crate::console::gate::Visit;
use crate::console::{Fault, IN_CHARGE, Reply, layout, show};

pub(in crate::console) async fn show(visit: Visit) -> Reply {
    let after = visit.field("after").and_then(|after| after.parse().ok());
    let page = visit.host.kernel.desk().grants(after).await?;
    let body = html! {
        @if page.items.is_empty() {
            (layout::empty("No approval is remembered", html! { "When someone approves calls like one for a while, that grant is listed here until it ends." }))
        } @else {
            p.lead { "Calls that match one of these run without asking again." }
            ul.rows {
                @for grant in &page.items {
                    li.row {
                        div {
                            p {
                                b { (show::text(&grant.agent)) } " may use "
                                (Vec::from_iter(grant.actions.iter().map(|action| action.as_str())).join(", "))
                                " on " (show::code(&grant.pattern))
                            }
                            p.meta {
                                span { "given by " (show::text(&grant.person)) " with " a href=(visit.site.to(&format!("/calls/{}", grant.call_id))) { (grant.call_id) } }
                                span { "rule " (show::text(&grant.rule)) }
                                @if let Some(end) = grant.expires_at { span { "until " (show::time(end)) } }
                                @if let Some(uses) = grant.uses_left { span { (show::count(uses as usize, "use")) " left" } }
                            }
                        }
                        @if visit.has_any(IN_CHARGE) {
                            form method="post" action=(visit.site.to(&format!("/grants/{}/revoke", grant.id))) {
                                (visit.csrf()) button.danger { "Revoke" }
                            }
                        }
                    }
                }
            }
        }
        @if let Some(next) = page.next { p.more { a.button href=(visit.site.to(&format!("/grants?after={next}"))) { "More" } } }
    };
    layout::framed(&visit, "Grants", body).await
}

pub(in crate::console) async fn revoke(visit: Visit) -> Reply {
    let grant = visit.param(0).parse().map_err(|_| Fault::not_found())?;
    visit.host.kernel.desk().revoke_grant(&visit.person, grant).await?;
    Ok(visit.site.redirect("/grants"))
}
