Feature: An approval link decides one call, once, in one person's name
  Threat: a chat's preview approves a call, or a link is used again, late, or for something else.
  Limit: the link is the credential. Whoever has it can decide in that name, unless the rule needs a passkey.

  Background:
    Given the rules:
      | id       | effect | actions    | resources |
      | payments | ask    | http:write | {shop}/** |
    And the chat is a notifier

  Rule: Only a press of a button decides

    @NOT-24
    Scenario: Opening a link shows the call and decides nothing
      Given coder posts "pay 90" to "{shop}/pay"
      And someone opens the link that was sent to alice
      When someone opens the link that was sent to alice
      Then the answer mentions "pay 90"
      And coder follows the call and finds it "pending_approval"
      And the shop has received 0 requests
      And the call is journaled as "parked"

    @NOT-25
    Scenario Outline: Pressing <button> decides the call in the name of the link's person
      Given coder posts "pay 90" to "{shop}/pay"
      When someone presses "<button>" at the link that was sent to bob
      Then coder follows the call and finds it "<outcome>"
      And the shop has received <requests> requests
      And the call's "decided" record gives "person" as "bob"
      And the call's "decided" record gives "authentication" as "link"

      Examples:
        | button  | outcome                  | requests |
        | Approve | completed                | 1        |
        | Deny    | refused: approval_denied | 0        |

  Rule: A link ends with its call's wait

    @NOT-26
    Scenario: A used link decides nothing more
      Given coder posts "pay 90" to "{shop}/pay"
      And someone presses "Approve" at the link that was sent to alice
      And coder follows the call and finds it "completed"
      When someone presses "Approve" on the link's page that is still open
      Then the link's page says that nothing waits there
      And the shop has received 1 request
      And the call is journaled as "parked, decided, opened, closed"

    @NOT-27
    Scenario: An expired link decides nothing
      Given the setting approvals.expire_after = "10s"
      And coder posts "pay 90" to "{shop}/pay"
      And someone opens the link that was sent to alice
      And coder follows the call and finds it "refused: approval_expired"
      When someone presses "Approve" on the link's page that is still open
      Then the link's page says that nothing waits there
      And the shop has received 0 requests
      And the call is journaled as "parked, refused"

  Rule: A link speaks for its own person and its own call

    @NOT-28
    Scenario: One person's link does not give another's approval
      Given the rules:
        | id       | effect | actions    | resources | quorum |
        | payments | ask    | http:write | {shop}/** | 2      |
      And coder posts "pay 90" to "{shop}/pay"
      And someone approves at the link that was sent to alice, claiming to be bob
      When someone presses "Approve" on the link's page that is still open
      Then the link's page says that nothing waits there
      And the call is journaled as "parked, decided"
      And the call's "decided" record gives "person" as "alice"
      And the shop has received 0 requests

    @NOT-29
    Scenario: The link of a person whom the rule no longer admits decides nothing
      Given coder posts "pay 90" to "{shop}/pay"
      And someone opens the link that was sent to alice
      And the host is reloaded with the rules:
        | id       | effect | actions    | resources | approvers |
        | payments | ask    | http:write | {shop}/** | bob       |
      When someone presses "Approve" on the link's page that is still open
      Then the link's page says that nothing waits there
      And the shop has received 0 requests
      And the call is journaled as "parked"

    @NOT-31
    Scenario: Someone whose approval was set aside can give it again at their link
      Given the setting people.carol.roles = ["approver"]
      And the host starts
      And the host is reloaded with the rules:
        | id       | effect | actions    | resources | approvers  | quorum |
        | payments | ask    | http:write | {shop}/** | alice, bob | 2      |
      And coder posts "pay 90" to "{shop}/pay"
      And bob approves the call
      And the host is reloaded with the rules:
        | id       | effect | actions    | resources | approvers    | quorum |
        | payments | ask    | http:write | {shop}/** | alice, carol | 2      |
      And someone presses "Approve" at the link that was sent to alice
      And the call is journaled as "parked, decided, decided, parked"
      When someone presses "Approve" at the link that was sent to alice
      Then the call is journaled as "parked, decided, decided, parked, decided"
      And the shop has received 0 requests

    @NOT-30
    Scenario: The link for one call does not decide another
      Given coder posts "pay 1" to "{shop}/pay"
      And coder posts "pay 9000" to "{shop}/pay"
      When someone approves the call with the link that was sent to alice for the first
      Then the link's page says that nothing waits there
      And the shop has received 0 requests
      And the call is journaled as "parked"
      And the first call is journaled as "parked"
