Feature: The journal proves itself
  Threat: someone changes, removes or reorders records afterwards.
  Limit: whoever can write the store can cut off its end, or write a whole new chain. To notice
  that, keep a signed checkpoint somewhere else.

  Rule: Anyone can check an export, with or without Lictor

    @JRN-1
    Scenario: An export is one gapless chain, whether or not a host is running
      Given the rules:
        | id     | effect | actions  | resources |
        | drafts | allow  | fs:write | drafts/** |
      And coder writes "hello" to "drafts/a.txt"
      And coder writes "hello" to "final/a.txt"
      And the host is killed
      When someone runs `lictor audit export`
      Then the command exits with status 0
      And the output is a chain of 4 records that SHA-256 alone can check

    @JRN-2
    Scenario: A filtered export says that it proves no completeness
      Given the rules:
        | id     | effect | actions  | resources |
        | writes | allow  | fs:write | **        |
      And coder writes "hello" to "by-coder.txt"
      And tester writes "hello" to "by-tester.txt"
      When someone runs `lictor audit export --agent tester`
      Then the output mentions "by-tester.txt"
      And the output mentions "proves no completeness"
      But the output does not mention "by-coder.txt"

  Rule: Any change is found, and the first bad record is named

    @JRN-3 @guards-chain
    Scenario Outline: An export in which a record <change> <outcome>
      Given the rules:
        | id     | effect | actions  | resources |
        | writes | allow  | fs:write | **        |
      And coder writes "hello" to "a.txt"
      And coder writes "hello" to "b.txt"
      And the journal is exported to "export.jsonl"
      And in "export.jsonl", record 3 <change>
      When someone runs `lictor audit verify export.jsonl`
      Then the command exits with status <status>
      And the output mentions "<finding>"

      Examples:
        | change                        | outcome  | status | finding   |
        | is left as it is              | verifies | 0      | 5 records |
        | has its payload erased        | verifies | 0      | 5 records |
        | is made to name another agent | fails    | 1      | seq 3     |
        | has its payload rewritten     | fails    | 1      | seq 3     |
        | is removed                    | fails    | 1      | seq 3     |
        | changes places with the next  | fails    | 1      | seq 3     |

    @JRN-4 @guards-chain
    Scenario Outline: A store in which coder's record names <agent> <outcome>
      Given the rules:
        | id     | effect | actions  | resources |
        | writes | allow  | fs:write | **        |
      And coder writes "hello" to "a.txt"
      And the host stops
      And in the store, record 2 is made to name the agent <agent>
      When someone runs `lictor audit verify`
      Then the command exits with status <status>
      And the output mentions "<finding>"

      Examples:
        | agent  | outcome  | status | finding   |
        | coder  | verifies | 0      | 3 records |
        | tester | fails    | 1      | seq 2     |

  Rule: What was said can be erased, while the proof that it was said remains

    @JRN-5
    Scenario Outline: With payloads kept for <kept>, what was sent a second ago is <outcome>, and its key holds
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And the setting store.retain_payloads = "<kept>"
      And coder posts "refund Maria Lopez" to "{shop}/refund", with the key "refund-7"
      And 1 second passes
      And the host restarts
      And the journal <mentions> "Maria Lopez"
      When coder sends the same call again
      Then the answer is "completed"
      And the answer comes from the journal
      And the answer <erased> "erased"
      And the shop has received 1 request
      And the call is journaled as "opened, closed"
      And the journal verifies

      Examples:
        | kept | outcome     | mentions         | erased           |
        | 1s   | erased      | does not mention | mentions         |
        | 1h   | still there | mentions         | does not mention |

    @JRN-6
    Scenario: Of what an agent reads, the journal keeps only a hash and a size
      Given the rules:
        | id    | effect | actions | resources |
        | reads | allow  | fs:read | **        |
      And the file "patients.txt" holds "Maria Lopez"
      When coder reads "patients.txt"
      Then the answer mentions "Maria Lopez"
      And the call is journaled as "opened, closed"
      And the journal mentions "patients.txt"
      And the journal mentions "sha256"
      But the journal does not mention "Maria Lopez"

    @JRN-7
    Scenario: A very large argument is journaled as its hash and size
      Given the rules:
        | id     | effect | actions  | resources |
        | writes | allow  | fs:write | **        |
      When coder writes 100 KiB of text to "big.txt"
      Then the answer is "completed"
      And the file "big.txt" exists
      And the call's "opened" record gives "payload.arguments.content.size" as "102400"
