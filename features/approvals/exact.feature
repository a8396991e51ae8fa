Feature: An approval is for one exact call
  Threat: a yes is forged, stretched to cover something else, or used twice.
  Limit: the host cannot make a person read what they approve.

  Rule: A call that needs a person does nothing until one decides

    @APR-1 @guards-approval
    Scenario: A parked call does nothing, and its approver sees exactly what it would do
      Given the rules:
        | id      | effect | actions    | resources | approvers |
        | refunds | ask    | http:write | {shop}/** | alice     |
      And coder posts "refund 30 to order 7" to "{shop}/refund"
      When alice requests "GET /v1/approvals"
      Then the answer gives "approvals.0.agent" as "coder"
      And the answer gives "approvals.0.digest" as "{digest}"
      And the answer mentions "refund 30 to order 7"
      And coder follows the call and finds it "pending_approval"
      And the answer gives "waiting_for" as "alice"
      And the shop has received 0 requests
      And the call is journaled as "parked"

    @APR-2
    Scenario: An approved call runs, and the journal names who approved it
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | ask    | http:write | {shop}/** |
      And coder posts "refund 30" to "{shop}/refund"
      When alice approves the call
      Then coder follows the call and finds it "completed"
      And the shop has received 1 request
      And the call is journaled as "parked, decided, opened, closed"
      And the call's "opened" record gives "approved_by" as "alice"

    @APR-3
    Scenario: A denied call never runs, and its agent is told why
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | ask    | http:write | {shop}/** |
      And coder posts "refund 30" to "{shop}/refund"
      When alice denies the call, saying "It was refunded last week"
      Then coder follows the call and finds it "refused: approval_denied"
      And the answer mentions "It was refunded last week"
      And the shop has received 0 requests
      And the call is journaled as "parked, decided, refused"

    @APR-4
    Scenario: A call that its agent has withdrawn cannot be approved
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | ask    | http:write | {shop}/** |
      And coder posts "refund 30" to "{shop}/refund"
      And coder withdraws the call
      When alice approves the call
      Then the answer is "conflict"
      And coder follows the call and finds it "refused: withdrawn"
      And the shop has received 0 requests
      And the call is journaled as "parked, refused"

  Rule: Only a person whom the rule admits can approve, and only what they saw

    @APR-5 @guards-approvers
    Scenario Outline: Where the rule names alice, approval by <whom> is <answer>
      Given the rules:
        | id      | effect | actions    | resources | approvers |
        | refunds | ask    | http:write | {shop}/** | alice     |
      And coder posts "refund 30" to "{shop}/refund"
      When <name> approves the call
      Then the answer is "<answer>"
      And coder follows the call and finds it "<status>"
      And the shop has received <sent> requests
      And the journal holds <sent> "decided" records

      Examples:
        | whom             | name   | answer    | status           | sent |
        | alice            | alice  | accepted  | completed        | 1    |
        | another approver | bob    | forbidden | pending_approval | 0    |
        | an auditor       | audrey | forbidden | pending_approval | 0    |
        | the agent itself | coder  | forbidden | pending_approval | 0    |

    @APR-6 @guards-exact-digest
    Scenario Outline: An approval that names the digest of <which> is <outcome>
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | ask    | http:write | {shop}/** |
      And coder posts "refund 30" to "{shop}/refund"
      And coder posts "refund 3000" to "{shop}/refund"
      When alice approves the call, naming the digest of the <named>
      Then the answer is "<answer>"
      And coder follows the call and finds it "<status>"
      And the shop has received <sent> requests
      And the journal holds <sent> "decided" records

      Examples:
        | which        | named      | outcome     | answer   | status           | sent |
        | this call    | call       | accepted    | accepted | completed        | 1    |
        | another call | first call | turned down | conflict | pending_approval | 0    |

    @APR-7
    Scenario Outline: Where two rules ask, <outcome>
      Given the rules:
        | id      | effect | actions    | resources     | approvers |
        | sales   | ask    | http:write | {shop}/**     | alice     |
        | finance | ask    | http:write | {shop}/refund | bob       |
      And coder posts "refund 30" to "{shop}/refund"
      And alice approves the call
      When <second> approves the call
      Then coder follows the call and finds it "<status>"
      And the shop has received <sent> requests
      And the call is journaled as "<journal>"

      Examples:
        | second | outcome                        | status           | sent | journal                                  |
        | alice  | one person twice is not enough | pending_approval | 0    | parked, decided                          |
        | bob    | an answer to each lets it run  | completed        | 1    | parked, decided, decided, opened, closed |

  Rule: An approval is used once

    @APR-8
    Scenario: The same call, sent after its approved twin has run, needs its own approval
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | ask    | http:write | {shop}/** |
      And coder posts "refund 30" to "{shop}/refund"
      And alice approves the call
      And coder follows the call and finds it "completed"
      When coder sends the same call again
      Then the answer is "pending_approval"
      And the answer is about a new call
      And the shop has received 1 request
      And the call is journaled as "parked"

    @APR-9
    Scenario Outline: After a call has run, <deed> changes nothing
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | ask    | http:write | {shop}/** |
      And coder posts "refund 30" to "{shop}/refund"
      And alice approves the call
      And coder follows the call and finds it "completed"
      When alice <decides> the call
      Then the answer is "<answer>"
      And the shop has received 1 request
      And the call is journaled as "parked, decided, opened, closed"

      Examples:
        | deed               | decides  | answer   |
        | approving it again | approves | accepted |
        | denying it         | denies   | conflict |

  Rule: Everything is checked again just before the call runs

    @APR-10 @guards-recheck
    Scenario Outline: A write whose path leads to <where> when it is approved is <outcome>
      Given the rules:
        | id     | effect | actions  | resources |
        | writes | ask    | fs:write | **        |
      And the file "draft.txt" holds "old"
      And the file "contract.txt" holds "signed"
      And "current" is a link to "draft.txt"
      And coder writes "new" to "current"
      And the link "current" is pointed at "<target>"
      When alice approves the call
      Then coder follows the call and finds it "<status>"
      And the file "draft.txt" holds "<draft>"
      And the file "contract.txt" holds "signed"
      And the call is journaled as "parked, decided, <end>"

      Examples:
        | where         | target       | outcome | status                    | draft | end            |
        | the same file | draft.txt    | done    | completed                 | new   | opened, closed |
        | another file  | contract.txt | refused | refused: resource_changed | old   | refused        |

    @APR-11 @guards-recheck
    Scenario: An approval lapses if the file was edited while the call waited
      Given the rules:
        | id     | effect | actions  | resources |
        | writes | ask    | fs:write | **        |
      And the file "a.txt" holds "old"
      And coder writes "new" to "a.txt"
      And the file "a.txt" is changed to "a colleague's work"
      When alice approves the call
      Then coder follows the call and finds it "refused: resource_changed"
      And the file "a.txt" holds "a colleague's work"
      And the call is journaled as "parked, decided, refused"

    @APR-12
    Scenario Outline: A rule to <effect> that arrives while the call waits <outcome>
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | ask    | http:write | {shop}/** |
      And coder posts "refund 30" to "{shop}/refund"
      And the host is reloaded with the rules:
        | id      | effect   | actions    | resources     |
        | refunds | ask      | http:write | {shop}/**     |
        | later   | <effect> | http:write | {shop}/refund |
      When alice approves the call
      Then coder follows the call and finds it "<status>"
      And the shop has received <sent> requests
      And the call is journaled as "parked, decided, <end>"

      Examples:
        | effect | outcome            | status                     | sent | end            |
        | deny   | beats the approval | refused: permission_denied | 0    | refused        |
        | allow  | changes nothing    | completed                  | 1    | opened, closed |

    @APR-13 @guards-recheck
    Scenario Outline: An order that was parked at 300 and costs <price> when approved is <outcome>
      Given a team's own host, where a "desk" costs 300
      And the rules:
        | id           | effect | actions    | resources | when              |
        | large-orders | ask    | shop:order | **        | facts.total > 100 |
      And coder orders a "desk", and stays on the line
      And the price of a "desk" changes to <price>
      When alice approves the call
      Then the answer on the line is "<answer>"
      And the supplier has taken <taken> orders
      And the call is journaled as "parked, decided, <end>"

      Examples:
        | price | outcome | answer                    | taken | end            |
        | 300   | placed  | completed                 | 1     | opened, closed |
        | 900   | refused | refused: resource_changed | 0     | refused        |
