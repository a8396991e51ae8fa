Feature: A team can hold its own policy to its own features
  Threat: an edit to a policy opens something unnoticed, or a test of it passes for the wrong reason.
  Limit: each step asks what the policy would decide. No call is made, so budgets and grants play no part.

  Rule: Each sentence passes when it is true of the policy, and fails when it is not

    Background:
      Given the setting upstreams.shop.url = "{shop}/mcp"
      And the setting seats.fast = { api = "openai", base_url = "{shop}/v1", model = "m", max_output_tokens = 9 }
      And the rules:
        | id      | effect | actions               | resources               | agents | when                      | approvers  | quorum |
        | read    | allow  | fs:read               | **                      |        |                           |            |        |
        | secrets | deny   | fs:*                  | .env                    |        |                           |            |        |
        | sources | allow  | fs:write              | src/**                  | coder  |                           |            |        |
        | keep    | deny   | fs:write              | src/old/**              |        | facts.exists              |            |        |
        | web     | allow  | http:*                | https://shop.example/** |        | args.method != 'DELETE'   |            |        |
        | db      | allow  | net:connect           | db.example:*            |        | args.port == 5432         |            |        |
        | list    | allow  | proc:spawn            | ls **                   |        |                           |            |        |
        | fast    | allow  | model:call            | fast                    |        |                           |            |        |
        | shop    | allow  | tool:call, prompt:get | shop/*                  |        |                           |            |        |
        | pages   | allow  | resource:read         | shop/**                 |        | args.uri.endsWith('.md')  |            |        |
        | large   | ask    | tool:call             | shop/refund             |        | args.amount > 20          | alice      |        |
        | orders  | ask    | tool:call             | shop/order              |        | args.total > claims.limit | alice, bob | 2      |

    @ACP-14
    Scenario Outline: True claims about <subject> pass, and open nothing
      Given the team's scenario is: <steps>
      When someone runs `lictor accept team.feature`
      Then the command exits with status 0
      And the output mentions "1 passed, 0 failed"
      And no store has been made
      And the shop has received 0 requests

      Examples:
        | subject     | steps |
        | files       | every agent may read "a"; only "coder" may write "src/a"; no agent may read "src/../.env"; the deciding rule is "secrets"; the refusal is "permission_denied" |
        | the network | "coder" may fetch "https://shop.example/a"; "coder" may post to "https://shop.example/a"; "coder" may not send DELETE to "https://shop.example/a"; no rule decides it; "coder" may connect to "db.example:5432" |
        | programs    | "coder" may run "ls -l"; "coder" may not run "ls && rm a"; "coder" asks to use the model "fast"; it is allowed |
        | upstreams   | "coder" may get the prompt "shop/hello"; "coder" may read the resource "shop/file:///a.md"; "coder" may call "shop/refund" with '{"amount": 20}' |
        | approvals   | "coder" needs approval to call "shop/refund" with '{"amount": 21}'; the approvers are "alice"; "alice" may approve it; "bob" may not approve it |
        | mandates    | the claims are '{"limit": 5}'; "coder" asks to call "shop/order" with '{"total": 6}'; it needs approval; the quorum is 2 |
        | facts       | the facts are '{"exists": true}'; "coder" asks to write "src/old/a"; it is refused; the facts are '{"exists": false}'; "coder" may write "src/old/a" |
        | a bad call  | the request is malformed; "coder" needs approval to call "shop/refund" |

    @ACP-15
    Scenario Outline: A claim fails if <fault>
      Given the team's scenario is: <steps>
      When someone runs `lictor accept team.feature`
      Then the command exits with status 1
      And the output mentions "0 passed, 1 failed"
      And the output mentions '<cause>'

      Examples:
        | fault                             | steps                                                                              | cause                                       |
        | what it forbids is allowed        | "coder" may not read "a"                                                           | it is allowed, by the rule "read"           |
        | a person could still say yes      | "coder" may not call "shop/refund" with '{"amount": 21}'                           | it needs approval                           |
        | one agent of all is allowed       | no agent may write "src/a"                                                         | for coder it is allowed                     |
        | another agent is allowed too      | only "coder" may read "a"                                                          | for tester it is allowed                    |
        | another rule decides              | "coder" may not read ".env"; the deciding rule is "read"                           | rule "secrets" denies                       |
        | others approve                    | "coder" asks to call "shop/refund" with '{"amount": 21}'; the approvers are "bob"  | from [alice]                                |
        | fewer must approve                | "coder" asks to call "shop/refund" with '{"amount": 21}'; the quorum is 2          | the quorum is 1                             |
        | it holds only for want of a fact  | "coder" may not write "src/old/a"                                                  | the rule "keep" cannot evaluate             |
        | its argument is misspelt          | "coder" needs approval to call "shop/refund" with '{"amuont": 5}'                  | the rule "large" cannot evaluate            |
        | it gives a field that no call has | "coder" may read "a" with '{"sise": 5}'                                            | "sise" cannot be given                      |
        | its agent is misspelt             | "codr" may not read ".env"                                                         | there is no agent "codr"                    |
        | its upstream is misspelt          | "coder" may not call "shpo/refund"                                                 | there is no upstream "shpo"                 |
        | its person is misspelt            | "coder" asks to call "shop/refund" with '{"amount": 21}'; "bbo" may not approve it | there is no person "bbo"                    |
        | it names a pattern                | "tester" may not write "**"                                                        | this is a pattern                           |
        | it asks, and checks nothing       | "coder" asks to read ".env"                                                        | checks nothing                              |
        | its step is undefined             | "coder" may not raed ".env"                                                        | the nearest is: "AGENT" may not read "PATH" |

  Rule: A team writes Gherkin in its own way, but not so that a claim goes unread

    @ACP-16
    Scenario: The shipped example passes, with no ids and few Whens
      Given the shipped example of a team's policy and features
      When someone runs `lictor accept --config coding-agent.toml .`
      Then the command exits with status 0
      And the output mentions "7 passed, 0 failed"

    @ACP-17
    Scenario Outline: Nothing runs from a file with <fault>
      Given the team's feature file is:
        """
        ¦Feature: Ours
        ¦  When an agent reads, it learns.
        ¦  Scenario: One
        ¦    <first>
        ¦    <second>
        """
      When someone runs `lictor accept team.feature`
      Then the command exits with status 1
      And the output mentions "team.feature:<line>: <cause>"

      Examples:
        | fault                    | first                              | second                             | line | cause                            |
        | a misspelt keyword       | Thn "coder" may read ".env"        | Then "coder" may not read "a"      | 4    | this step belongs to no scenario |
        | a blank that is unfilled | Then "coder" may not read "‹path›" | And it is refused                  | 4    | no Examples fill in              |
        | a row that would be cut  | Then "coder" may not read "‹a›"    | Examples:\n¦\| a \|\n¦\| b \| c \| | 7    | this row has more cells          |
        | no step                  | # To do.                           | # Later.                           | 3    | a scenario with no step          |

    @ACP-18
    Scenario Outline: Naming <what> is a failure
      Given the file "empty/notes.txt" holds "No features yet."
      When someone runs `lictor accept <path>`
      Then the command exits with status 1
      And the output mentions "<path> cannot be used"

      Examples:
        | what                       | path            |
        | a folder with no features  | empty           |
        | a file that does not exist | missing.feature |

  Rule: The report says what was checked, and a feature's text stays text

    @ACP-19
    Scenario: The report has the scenario's words, the version and the policy's hash
      Given the team's feature file is:
        """
        ¦Feature: ‹script›alert(1)‹/script›
        ¦  Scenario: Secrets stay ‹b›shut‹/b› ]]›
        ¦    Then "coder" may not read ".env"
        """
      When someone runs `lictor accept team.feature --report out`
      Then the command exits with status 0
      And the report out/report.html has 'may not read &quot;.env&quot;'
      And the report out/report.html has '&lt;script&gt;alert(1)'
      And the report out/report.html lacks '<script'
      And the report out/junit.xml lacks '<b>'
      And the report out/cucumber.json has '"status": "passed"'
      And the report out/report.html names the version, and the policy that the journal names
