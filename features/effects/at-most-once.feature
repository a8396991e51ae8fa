Feature: An effect happens at most once
  Threat: a retry or a crash pays the same refund twice.
  Limit: where nobody can know whether an effect happened, the host says so and waits for a person.

  Rule: Nothing happens that is not on disk first

    @EFF-1 @guards-journal
    Scenario: The opening and the hold are in the books while the request is still under way
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And the budgets:
        | id       | unit  | limit | actions    |
        | requests | calls | 10    | http:write |
      And the shop holds back its answers
      When coder posts "refund 30" to "{shop}/refund", without waiting
      Then the answer is "running"
      And the shop has received 1 request
      And the call is journaled as "opened"
      And the budget "requests" shows 0 spent and 1 held for coder

    @EFF-2 @guards-journal
    Scenario: An outcome that the agent was given survives a crash that follows at once
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And coder posts "refund 30" to "{shop}/refund", with the key "refund-7"
      And the host is killed and starts again
      When coder sends the same call again
      Then the answer is "completed"
      And the answer comes from the journal
      And the shop has received 1 request
      And the call is journaled as "opened, closed"

  Rule: A key that was seen before gives the stored outcome

    @EFF-3 @guards-idempotency
    Scenario Outline: A second refund <case> <outcome>
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And coder posts "refund 30" to "{shop}/refund", with the key "refund-7"
      When <agent> posts "<body>" to "{shop}/refund", with the key "<key>"
      Then the answer is "<answer>"
      And the answer <source> from the journal
      And the shop has received <sent> requests
      And the journal holds <sent> "opened" records

      Examples:
        | case                                | outcome     | agent  | body      | key      | answer                        | source        | sent |
        | with the same key                   | is not sent | coder  | refund 30 | refund-7 | completed                     | comes         | 1    |
        | with a new key                      | is sent     | coder  | refund 30 | refund-8 | completed                     | does not come | 2    |
        | by another agent with the same key  | is sent     | tester | refund 30 | refund-7 | completed                     | does not come | 2    |
        | of another amount with the same key | is refused  | coder  | refund 90 | refund-7 | refused: idempotency_conflict | does not come | 1    |

    @EFF-4 @guards-idempotency
    Scenario: Ten copies of one keyed call that come at once are sent once
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      When coder posts "refund 30" to "{shop}/refund", with the key "refund-7", 10 times at once
      Then 10 of the answers are "completed"
      And the shop has received 1 request
      And the journal holds 1 "opened" record

    @EFF-5
    Scenario Outline: With the budget spent and the rule now "<effect>", a stored outcome is <outcome>
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And the budgets:
        | id       | unit  | limit | actions    |
        | requests | calls | 1     | http:write |
      And coder posts "refund 30" to "{shop}/refund", with the key "refund-7"
      And the host is reloaded with the rules:
        | id      | effect   | actions    | resources |
        | refunds | <effect> | http:write | {shop}/** |
      When coder sends the same call again
      Then the answer is "<answer>"
      And the shop has received 1 request
      And the budget "requests" shows 1 spent and 0 held for coder
      And the journal holds 0 "parked" records

      Examples:
        | effect | outcome     | answer                     |
        | ask    | still given | completed                  |
        | deny   | withheld    | refused: permission_denied |

    @EFF-6
    Scenario: A refusal does not use up its key
      Given the rules:
        | id     | effect | actions    | resources |
        | frozen | deny   | http:write | {shop}/** |
      And coder posts "refund 30" to "{shop}/refund", with the key "refund-7"
      And the host is reloaded with the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      When coder sends the same call again
      Then the answer is "completed"
      And the shop has received 1 request
      And the first call is journaled as "refused"
      And the call is journaled as "opened, closed"

  Rule: An effect that was begun and never finished is not run again on a guess

    @EFF-7
    Scenario: A key that is sent again while the shop is still busy is told that the call is running
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And the shop holds back its answers
      And coder posts "refund 30" to "{shop}/refund", with the key "refund-7", without waiting
      And the shop has received 1 request
      When coder sends the same call again, without waiting
      Then the answer is "running"
      And the answer is about the first call
      And the shop has received 1 request
      And the journal holds 1 "opened" record

    @EFF-8
    Scenario: After a crash in mid-request, the key is told that the outcome is unknown
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And the shop holds back its answers
      And coder posts "refund 30" to "{shop}/refund", with the key "refund-7", without waiting
      And the shop has received 1 request
      And coder sends the same call again, without waiting
      And the host is killed and starts again
      And the shop releases its answers
      When coder sends the same call again
      Then the answer is "outcome_unknown"
      And the shop has received 1 request
      And the call is journaled as "opened, unknown"
      And the journal verifies

    @EFF-9
    Scenario: Silence past the timeout leaves the outcome unknown
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And the setting http.timeout = "2s"
      And the shop holds back its answers
      When coder posts "refund 30" to "{shop}/refund"
      Then the answer is "outcome_unknown"
      And the shop has received 1 request
      And the call is journaled as "opened, unknown"

    @EFF-10
    Scenario: A request that never left is known to have failed
      Given the rules:
        | id      | effect | actions    | resources         |
        | refunds | allow  | http:write | {switched-off}/** |
      When coder posts "refund 30" to "{switched-off}/refund"
      Then the answer is "failed: connect_failed"
      And the call is journaled as "opened, closed"

    @EFF-11
    Scenario Outline: After <whom> records that a broken-off refund <finding>, its key <outcome>
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And the shop takes requests for "/refund" and hangs up without answering
      And coder posts "refund 30" to "{shop}/refund", with the key "refund-7"
      And the shop is mended
      And <name> records that the call <finding>
      When coder sends the same call again
      Then the answer is "<answer>"
      And the shop has received <sent> requests
      And the first call is journaled as "<journal>"

      Examples:
        | whom             | name  | finding        | outcome          | answer          | sent | journal                   |
        | an operator      | olga  | happened       | is completed     | completed       | 1    | opened, unknown, resolved |
        | an operator      | olga  | did not happen | runs again       | completed       | 2    | opened, unknown, resolved |
        | an approver      | alice | did not happen | is still unknown | outcome_unknown | 1    | opened, unknown           |
        | the agent itself | coder | did not happen | is still unknown | outcome_unknown | 1    | opened, unknown           |

    @EFF-12
    Scenario Outline: An unknown order that <case> <outcome>
      Given a team's own host, where a "desk" costs 300
      And the rules:
        | id     | effect | actions    | resources |
        | orders | allow  | shop:order | **        |
      And an order <safe> declared safe to repeat
      And the supplier <asked> be asked what became of an order
      And the supplier will <mishap>
      And coder orders a "desk", with the key "desk-1"
      When coder sends the same call again
      Then the answer is "<answer>"
      And the supplier has taken <taken> orders
      And the first call is journaled as "<journal>"

      Examples:
        | case                   | outcome           | safe   | asked  | mishap                                           | answer          | taken | journal                   |
        | nobody can check       | stays unknown     | is not | cannot | lose the connection before taking the next order | outcome_unknown | 0     | opened, unknown           |
        | is safe to repeat      | is sent again     | is     | cannot | lose the connection before taking the next order | completed       | 1     | opened, unknown           |
        | the supplier never got | is sent again     | is not | can    | lose the connection before taking the next order | completed       | 1     | opened, unknown, resolved |
        | the supplier did get   | is not sent again | is not | can    | take the next order and lose the connection      | completed       | 1     | opened, unknown, resolved |
