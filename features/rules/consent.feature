Feature: Silence is not consent
  Threat: an agent does something because nobody thought to forbid it.
  Limit: rules see what the agent asks for, not why it asks.

  Rule: Nothing runs unless a rule or a person allows it

    @RUL-1 @guards-rules
    Scenario Outline: With the default "<default>", a write to <path> is <outcome>
      Given the rules:
        | id     | effect | actions  | resources |
        | drafts | allow  | fs:write | drafts/** |
      And the setting policy.default = "<default>"
      When coder writes "hello" to "<path>"
      Then the answer is "<answer>"
      And the file "<path>" <exists>
      And the call is journaled as "<journal>"

      Examples:
        | default | path         | outcome | answer                       | exists         | journal        |
        | deny    | drafts/a.txt | done    | completed                    | exists         | opened, closed |
        | deny    | final/a.txt  | refused | refused: permission_required | does not exist | refused        |
        | ask     | final/a.txt  | parked  | pending_approval             | does not exist | parked         |

    @RUL-2
    Scenario Outline: A rule for one agent <outcome>
      Given the rules:
        | id     | effect | actions  | resources | agents |
        | drafts | allow  | fs:write | **        | coder  |
      When <agent> writes "hello" to "a.txt"
      Then the answer is "<answer>"
      And the file "a.txt" <exists>
      And the call's "<record>" record gives "agent" as "<agent>"

      Examples:
        | agent  | outcome           | answer                       | exists         | record  |
        | coder  | serves that agent | completed                    | exists         | opened  |
        | tester | serves no other   | refused: permission_required | does not exist | refused |

  Rule: Deny beats ask, and ask beats allow, in whatever order they are written

    @RUL-3 @guards-rules
    Scenario Outline: Among <first>, <second> and <third>, the rule "<winner>" decides
      Given the rules:
        | id     | effect   | actions  | resources |
        | first  | <first>  | fs:write | **        |
        | second | <second> | fs:write | *.txt     |
        | third  | <third>  | fs:write | a.txt     |
      When coder writes "hello" to "a.txt"
      Then the answer is "<answer>"
      And the file "a.txt" <exists>
      And the call's "<record>" record gives "rule" as "<winner>"

      Examples:
        | first | second | third | winner | answer                     | exists         | record  |
        | deny  | ask    | allow | first  | refused: permission_denied | does not exist | refused |
        | allow | ask    | deny  | third  | refused: permission_denied | does not exist | refused |
        | allow | ask    | allow | second | pending_approval           | does not exist | parked  |
        | allow | allow  | allow | first  | completed                  | exists         | opened  |

    @RUL-4
    Scenario Outline: A denied folder is denied however it is spelled, and its neighbours are not: <spelling>
      Given the rules:
        | id      | effect | actions | resources  |
        | all     | allow  | fs:read | **         |
        | private | deny   | fs:read | private/** |
      And the file "<path>" holds "the salaries"
      When coder reads "<path>"
      Then the answer is "<answer>"
      And the answer <shows> "the salaries"
      And the call is journaled as "<journal>"

      Examples:
        | spelling          | path                  | answer                     | shows            | journal        |
        | plain             | private/a             | refused: permission_denied | does not mention | refused        |
        | with a dot        | ./private/a           | refused: permission_denied | does not mention | refused        |
        | in full           | {workspace}/private/a | refused: permission_denied | does not mention | refused        |
        | a longer name     | private2/a            | completed                  | mentions         | opened, closed |
        | a deeper namesake | src/private/a         | completed                  | mentions         | opened, closed |

    @RUL-5
    Scenario: A refusal names its rule and gives the rule's reason
      Given the rules:
        | id     | effect | actions  | resources | reason                |
        | frozen | deny   | fs:write | **        | The release is frozen |
      When coder writes "hello" to "a.txt"
      Then the answer is "refused: permission_denied"
      And the answer gives "rule" as "frozen"
      And the answer mentions "The release is frozen"
      And the file "a.txt" does not exist
      And the call's "refused" record gives "code" as "permission_denied"

  Rule: A condition that cannot be worked out never counts in the agent's favour

    @RUL-6 @guards-conditions
    Scenario Outline: With refunds allowed up to 20, <refund> is <outcome>
      Given the rules:
        | id            | effect | actions    | resources     | when                   |
        | small-refunds | allow  | http:write | {shop}/refund | args.json.amount <= 20 |
      When coder posts '<body>' to "{shop}/refund"
      Then the answer is "<answer>"
      And the shop has received <sent> requests
      And the call is journaled as "<journal>"

      Examples:
        | refund             | body           | outcome | answer                       | sent | journal        |
        | one of 5           | {"amount": 5}  | sent    | completed                    | 1    | opened, closed |
        | one of 50          | {"amount": 50} | refused | refused: permission_required | 0    | refused        |
        | one with no amount | {"order": 7}   | refused | refused: permission_required | 0    | refused        |

    @RUL-7
    Scenario: A tool that is allowed only on a condition is still offered to the agent
      Given the rules:
        | id            | effect | actions    | resources     | when                   |
        | small-refunds | allow  | http:write | {shop}/refund | args.json.amount <= 20 |
      When coder requests "GET /v1/tools"
      Then the answer mentions "http_request"
      But the answer does not mention "write_file"

    @RUL-8
    Scenario Outline: With "<effect>" on refunds over 20, <refund> is <outcome>
      Given the rules:
        | id            | effect   | actions    | resources     | when                  |
        | refunds       | allow    | http:write | {shop}/refund |                       |
        | large-refunds | <effect> | http:write | {shop}/refund | args.json.amount > 20 |
      When coder posts '<body>' to "{shop}/refund"
      Then the answer is "<answer>"
      And the shop has received <sent> requests
      And the call is journaled as "<journal>"

      Examples:
        | effect | refund             | body               | outcome | answer                     | sent | journal        |
        | deny   | one of 5           | {"amount": 5}      | sent    | completed                  | 1    | opened, closed |
        | deny   | one with no amount | {"order": 7}       | refused | refused: permission_denied | 0    | refused        |
        | ask    | one in words       | {"amount": "five"} | parked  | pending_approval           | 0    | parked         |

  Rule: No rule takes an agent past its ceiling

    @RUL-9 @guards-ceiling
    Scenario Outline: An agent whose ceiling is src <outcome>
      Given the rules:
        | id  | effect   | actions | resources |
        | all | <effect> | fs:*    | **        |
      And the setting agents.coder.ceiling = ["fs:* src/**"]
      When coder writes "hello" to "<path>"
      Then the answer is "<answer>"
      And the file "<path>" <exists>
      And the call is journaled as "<journal>"

      Examples:
        | effect | path       | outcome                       | answer                   | exists         | journal        |
        | allow  | src/a.txt  | may write there               | completed                | exists         | opened, closed |
        | allow  | docs/a.txt | may write nowhere else        | refused: outside_ceiling | does not exist | refused        |
        | ask    | docs/a.txt | cannot even ask to go past it | refused: outside_ceiling | does not exist | refused        |
