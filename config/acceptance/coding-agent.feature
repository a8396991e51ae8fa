# A team's own features, about the policy in ../examples/coding-agent.toml:
#
#   lictor accept --config config/examples/coding-agent.toml config/acceptance/coding-agent.feature

Feature: Our agents work on the sources, and on nothing else
  Threat: an edit to the policy opens a secret, or lets a change reach CI unseen.

  Scenario Outline: Nobody reads <secret>
    Then no agent may read "<secret>"
    And the deciding rule is "no-secrets"

    Examples:
      | secret          |
      | .env            |
      | web/.env.local  |
      | deploy/site.pem |

  Scenario: The coder edits sources, and the reviewer only reads them
    Then every agent may read "src/main.rs"
    And only "coder" may write "src/main.rs"
    But "coder" may not write "README.md"

  Scenario: The lead sees each change to what runs in CI
    When "coder" asks to write ".github/workflows/ci.yml"
    Then it needs approval
    And the deciding rule is "edit-build"
    And the approvers are "lead"

  Scenario: The coder proposes changes, and cannot merge or delete
    Then "coder" may fetch "https://api.github.com/repos/acme/shop/issues/7"
    And "coder" needs approval to post to "https://api.github.com/repos/acme/shop/pulls"
    But "coder" may not send PUT to "https://api.github.com/repos/acme/shop/pulls/7/merge"
    And "coder" may not send DELETE to "https://api.github.com/repos/acme/shop"

  Scenario: No rule can let the reviewer write
    Then "reviewer" may not post to "https://api.github.com/repos/acme/shop/pulls"
    And the refusal is "outside_ceiling"
