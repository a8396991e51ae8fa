Feature: A rule can require several people
  Threat: one careless or dishonest approver lets a large payment through.
  Limit: it counts names. One person who holds two people's tokens counts as two.

  Background:
    Given the rules:
      | id       | effect | actions    | resources | approvers  | quorum |
      | payments | ask    | http:write | {shop}/** | alice, bob | 2      |
    And coder posts "pay 9000" to "{shop}/pay"

  Rule: The call runs only once enough different people have approved it

    @QUO-1
    Scenario: One person's yes, given twice, is not enough
      Given alice approves the call
      When alice approves the call
      Then coder follows the call and finds it "pending_approval"
      And the answer gives "waiting_for.0" as "bob"
      And the shop has received 0 requests
      And the call is journaled as "parked, decided"

    @QUO-2
    Scenario: A second person's yes runs it once, and the journal says how each was known
      Given alice approves the call
      And the host is killed and starts again
      When bob approves the call
      Then coder follows the call and finds it "completed"
      And the shop has received 1 request
      And the call is journaled as "parked, decided, decided, opened, closed"
      And the call's "decided" record gives "authentication" as "token"

    @QUO-3
    Scenario: One person's no ends it, whoever has said yes
      Given alice approves the call
      When bob denies the call
      Then coder follows the call and finds it "refused: approval_denied"
      And the shop has received 0 requests
      And the call is journaled as "parked, decided, decided, refused"

    @QUO-4
    Scenario: Two approvers at the same instant are both counted, and it runs once
      When alice and bob approve the call at the same instant
      Then coder follows the call and finds it "completed"
      And the shop has received 1 request
      And the call is journaled as "parked, decided, decided, opened, closed"
