//! The agents, each with the switch that stops it.

use std::collections::BTreeSet;

use lictor_core::store::CallFilter;
use lictor_core::{Call, Role, Suspension};
use maud::{Markup, html};

use crate::console::gate::{Visit, query};
use crate::console::{Fault, IN_CHARGE, Reply, layout, show};

pub(in crate::console) async fn show(visit: Visit) -> Reply {
    let suspensions = visit.host.kernel.desk().suspensions().await?;
    // One that has left the configuration stays listed for as long as it is suspended.
    let mut names = BTreeSet::from_iter(visit.host.current().console.agents.clone());
    names.extend(suspensions.iter().map(|suspension| suspension.agent.clone()));
    let mut rows = Vec::new();
    for name in &names {
        let filter = CallFilter {
            agent: Some(name.clone()),
            newest_first: true,
            limit: 1,
            ..CallFilter::default()
        };
        let latest = visit.wait(visit.store().calls(filter)).await?.items.pop();
        let suspension = suspensions.iter().find(|suspension| suspension.agent == *name);
        rows.push(row(&visit, name, latest.as_ref(), suspension));
    }
    let body = html! {
        @if rows.is_empty() {
            (layout::empty("There are no agents", html! { "Add one to the configuration, under " code { "[agents]" } "." }))
        } @else {
            p.lead { "Suspending an agent refuses all that it sends, at once, and ends its open streams and commands." }
            ul.rows { @for row in rows { (row) } }
        }
    };
    layout::framed(&visit, "Agents", body).await
}

pub(in crate::console) async fn suspend(visit: Visit) -> Reply {
    let agent = visit.param(0);
    visit.host.current().identities.agent(agent).ok_or_else(Fault::not_found)?;
    visit.host.kernel.desk().suspend(&visit.person, agent, visit.field("reason")).await?;
    Ok(visit.site.redirect("/agents"))
}

pub(in crate::console) async fn reinstate(visit: Visit) -> Reply {
    visit.host.kernel.desk().reinstate(&visit.person, visit.param(0)).await?;
    Ok(visit.site.redirect("/agents"))
}

fn row(
    visit: &Visit,
    name: &str,
    latest: Option<&Call>,
    suspension: Option<&Suspension>,
) -> Markup {
    let target = |verb| visit.site.to(&format!("/agents/{name}/{verb}"));
    html! {
        li.row {
            div {
                p {
                    b { (show::text(name)) } " "
                    @if suspension.is_some() { span.pill.bad { "Suspended" } } @else { span.pill.good { "Active" } }
                }
                p.meta {
                    @if let Some(Suspension { person, since, reason, .. }) = suspension {
                        span { "by " (show::text(person)) ", " (show::time(*since)) @if let Some(reason) = reason { ": " (show::text(reason)) } }
                    }
                    @match latest {
                        Some(call) => {
                            span { "last call " (show::time(call.created_at)) }
                            a href=(visit.site.to(&format!("/journal{}", query(&[("agent", name)])))) { "Its journal" }
                        },
                        None => span { "no calls yet" },
                    }
                }
            }
            @if suspension.is_none() && visit.has_any(IN_CHARGE) {
                form.inline method="post" action=(target("suspend")) {
                    (visit.csrf())
                    input name="reason" maxlength="1000" autocomplete="off" placeholder="Why (optional)" aria-label={ "Reason for suspending " (name) };
                    button.danger aria-label={ "Suspend " (name) } { "Suspend" }
                }
            } @else if suspension.is_some() && visit.person.has(Role::Operator) {
                form method="post" action=(target("reinstate")) { (visit.csrf()) button aria-label={ "Reinstate " (name) } { "Reinstate" } }
            } @else if suspension.is_some() {
                p.faint { "An operator can reinstate it." }
            }
        }
    }
}
