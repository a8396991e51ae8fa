Feature: An auditor is handed what happened, and nothing that acts
  Threat: an extract passes for the whole, or an agent's text runs in an auditor's spreadsheet or browser.
  Limit: a spreadsheet and a report are for reading. Only a whole export in JSON Lines can be verified.

  Rule: An export can be narrowed, and then says that it proves no completeness

    @EVD-10
    Scenario Outline: An export with <filter> holds <records>
      Given the rules:
        | id     | effect | actions  | resources |
        | writes | allow  | fs:write | **        |
      And coder writes "hello" to "a.txt"
      And tester writes "hello" to "b.txt"
      When someone runs `lictor audit export <filter>`
      Then the export holds <records>
      And the output mentions "proves no completeness"

      Examples:
        | filter                            | records                   |
        | --since 24h                       | the records 1, 2, 3, 4, 5 |
        | --until "24h ago"                 | no records                |
        | --since 2999-01-01T00:00:00+01:00 | no records                |
        | --since 2001-01-01 --agent coder  | the records 2, 3          |
        | --until 2999-12-31 --call {call}  | the records 4, 5          |

    @EVD-11
    Scenario: The export of a call has its children, and no other call
      Given the rules:
        | id    | effect | actions   | resources |
        | reads | allow  | http:read | {shop}/** |
      And the shop redirects "/old" to "{shop}/new"
      And tester fetches "{shop}/other"
      And coder fetches "{shop}/old"
      And the child call is journaled as "opened, closed"
      When someone runs `lictor audit export --call {call}`
      Then the output mentions "parent_id"
      But the output does not mention "tester"

    @EVD-12
    Scenario Outline: Verifying what `audit <export>` printed says "<finding>"
      Given the rules:
        | id     | effect | actions  | resources |
        | writes | allow  | fs:write | **        |
      And coder writes "hello" to "a.txt"
      And the auditor keeps what `lictor audit <export>` prints as "export"
      When someone runs `lictor audit verify export`
      Then the command exits with status <status>
      And the output mentions "<finding>"

      Examples:
        | export               | status | finding                |
        | export               | 0      | ok: 3 records          |
        | export --agent coder | 1      | proves no completeness |
        | export --format csv  | 2      | is CSV                 |

  Rule: A spreadsheet opens every cell as text

    @EVD-13
    Scenario Outline: A rule named <name> is exported as <cell>
      Given the rules:
        | id     | effect | actions  | resources |
        | <name> | allow  | fs:write | **        |
      And coder writes "hello" to "a.txt"
      When someone runs `lictor audit export --format csv`
      Then in the spreadsheet, record 2 gives "rule" as "<cell>"

      Examples:
        | name   | cell   |
        | writes | writes |
        | 12e45  | '12e45 |
        | mar-1  | 'mar-1 |

  Rule: An operator can erase what was said, and the proof stays

    @EVD-14
    Scenario Outline: When <name> orders payloads from before <time> erased, they <outcome>
      Given the rules:
        | id     | effect | actions  | resources |
        | writes | allow  | fs:write | **        |
      And coder writes "Maria Lopez" to "a.txt"
      And the auditor keeps what `lictor audit checkpoint` prints as "checkpoint.json"
      And someone runs `lictor audit erase --before <time> --as <name>`
      When someone runs `lictor audit verify --checkpoint checkpoint.json`
      Then the output mentions "Records 1 to 3 are those in the checkpoint"
      And the output mentions "<erased> with an erased payload"
      And the journal <mentions> "Maria Lopez"
      And the journal holds <orders> "erasure_ordered" records

      Examples:
        | name   | time       | outcome | erased | mentions         | orders |
        | olga   | now        | go      | 2      | does not mention | 1      |
        | olga   | 24h        | stay    | 0      | mentions         | 1      |
        | olga   | 2999-01-01 | stay    | 0      | mentions         | 0      |
        | audrey | now        | stay    | 0      | mentions         | 0      |

  Rule: One page reports on a period

    @EVD-15
    Scenario: The report has the policy, decisions, approvals, unknown outcomes and spend
      Given the rules:
        | id      | effect | actions    | resources |
        | writes  | ask    | fs:write   | **        |
        | refunds | allow  | http:write | {shop}/** |
      And the budgets:
        | id    | unit  | limit | actions    |
        | posts | calls | 10    | http:write |
      And coder writes "hello" to "ab.md"
      And alice approves the call, and has "**/*.md" remembered for 1h
      And coder follows the call and finds it "completed"
      And tester reads "ab.md"
      And the shop takes requests for "/refund" and hangs up without answering
      And coder posts "refund 30" to "{shop}/refund"
      And olga records that the call did not happen
      And someone runs `lictor audit erase --before 24h --as olga`
      When someone runs `lictor audit report --since 24h --output report.html`
      Then the command exits with status 0
      And the audit report "report.html" reads "The journal verifies"
      And the audit report "report.html" reads "writes | ask | fs:write | **"
      And the audit report "report.html" reads "coder | fs:write | writes | allowed by a person | 1"
      And the audit report "report.html" reads "tester | fs:read | (none) | refused: permission_required | 1"
      And the audit report "report.html" reads "fs:write on ab.md | writes | approved by alice (token) | … s"
      And the audit report "report.html" reads "granted | coder | alice | …pattern: **/*.md"
      And the audit report "report.html" reads "/refund | olga found that it did not happen"
      And the audit report "report.html" reads "posts | agent:coder | calls | 2 | 1 | 1 | 0 | 0"
      And the audit report "report.html" reads "erasure ordered |  | olga (token) | before: "

    @EVD-16
    Scenario: A report on a later period has the policy that was loaded before it, and no earlier call
      Given the rules:
        | id     | effect | actions  | resources |
        | writes | allow  | fs:write | **        |
      And coder writes "hello" to "a.txt"
      When someone runs `lictor audit report --since 2999-01-01 --until 2999-01-31 --output report.html`
      Then the audit report "report.html" reads "up to 2999-02-01 00:00:00"
      And the audit report "report.html" reads "in force when the period began"
      And the audit report "report.html" reads "writes | allow | fs:write"
      And the audit report "report.html" reads "No call was decided"

    @EVD-17
    Scenario: An agent's text stays text in the report
      Given the rules:
        | id     | effect | actions  | resources |
        | writes | ask    | fs:write | **        |
      And coder calls "write_file" with '{"path": "<img src=x>\u200b.txt", "content": ""}'
      And alice denies the call, saying "<script>no</script>"
      When someone runs `lictor audit report --output report.html`
      Then the audit report "report.html" reads "<img src=x>\u{200b}.txt"
      And the audit report "report.html" reads "<script>no</script>"
      And the audit report "report.html" runs nothing, loads nothing and hides nothing

    @EVD-18
    Scenario Outline: The report on a store that keeps <kept> of 3 signed records says "<verdict>"
      Given the rules:
        | id     | effect | actions  | resources |
        | writes | allow  | fs:write | **        |
      And coder writes "hello" to "a.txt"
      And the host stops
      And the auditor keeps what `lictor audit checkpoint` prints as "checkpoint.json"
      And in the store, every record after record <kept> is deleted
      When someone runs `lictor audit report --checkpoint checkpoint.json --output report.html`
      Then the command exits with status <status>
      And the audit report "report.html" reads "<verdict>"

      Examples:
        | kept | status | verdict              |
        | 3    | 0      | The journal verifies |
        | 2    | 1      | Verification FAILED  |
