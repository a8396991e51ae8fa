Feature: A configuration is checked whole before it is used
  Threat: a slip of the keyboard leaves a rule that protects nothing, and nobody is told.
  Limit: a rule that is well formed and says the wrong thing is not noticed.

  Rule: A mistake is reported with its file, its line and its fix

    @CFG-1
    Scenario Outline: <mistake> is reported
      Given no configuration is named
      And the file "team.toml" holds:
        """
        agents.coder = {}
        people.alice.roles = ["approver"]
        [[rules]]
        id = "drafts"
        effect = "ask"
        actions = ["<action>"]
        resources = ["<pattern>"]
        <more>
        """
      When someone runs `lictor check --config team.toml`
      Then the command exits with status 2
      And the output mentions "team.toml:<line>"
      And the output mentions "<hint>"

      Examples:
        | mistake                        | action   | pattern   | more                  | line | hint      |
        | An unknown key                 | fs:write | drafts/** | aprovers = ["alice"]  | 8    | approvers |
        | An unknown action              | fs:wrote | drafts/** | agents = ["coder"]    | 6    | fs:write  |
        | An unknown agent               | fs:write | drafts/** | agents = ["codr"]     | 8    | coder     |
        | An unknown approver            | fs:write | drafts/** | approvers = ["alise"] | 8    | alice     |
        | A pattern that can never match | fs:write | ../drafts | agents = ["coder"]    | 7    | ../drafts |

    @CFG-7
    Scenario Outline: A condition that compares the method with <method> <outcome>
      Given the rules:
        | id         | effect | actions    | resources | when                    |
        | no-deletes | deny   | http:write | {shop}/** | args.method == <method> |
      When someone runs `lictor check`
      Then the command exits with status <status>
      And the output <says> "DELETE"

      Examples:
        | method   | outcome                    | status | says             |
        | 'delete' | could never hold, so fails | 2      | mentions         |
        | 'DELETE' | passes                     | 0      | does not mention |

    @CFG-2
    Scenario: A sound configuration passes, though it was saved on Windows
      Given no configuration is named
      And the file "team.toml" holds:
        """
        agents.coder = {}
        people.alice.roles = ["approver"]
        [[rules]]
        id = "drafts"
        effect = "ask"
        actions = ["fs:write"]
        resources = ["drafts/**"]
        approvers = ["alice"]
        """
      And the file "team.toml" is saved with a byte order mark and Windows line ends
      When someone runs `lictor check --config team.toml`
      Then the command exits with status 0
      And no store has been made

    @CFG-3
    Scenario: A host with a mistake in its configuration opens nothing
      Given the rules:
        | id     | effect | actions  | resources |
        | drafts | allow  | fs:wrote | drafts/** |
      When someone runs `lictor serve --listen 127.0.0.1:0`
      Then the command exits with status 2
      And the output does not mention "listening on"
      And no store has been made

  Rule: A reload takes effect whole, or not at all

    @CFG-4
    Scenario: After a reload the new rules decide, and each decision names the policy behind it
      Given the rules:
        | id     | effect | actions  | resources |
        | drafts | allow  | fs:write | **        |
      And coder writes "first" to "a.txt"
      And the host is reloaded with the rules:
        | id     | effect | actions  | resources |
        | frozen | deny   | fs:write | **        |
      When coder writes "second" to "a.txt"
      Then the answer is "refused: permission_denied"
      And the file "a.txt" holds "first"
      And the call names the policy that was loaded last, and the first call names the one before

    @CFG-5
    Scenario Outline: After a failed reload the old rules still <outcome>
      Given the rules:
        | id     | effect | actions  | resources |
        | drafts | allow  | fs:write | drafts/** |
      And the host is reloaded with the rules:
        | id   | effect | actions  | resources |
        | all  | allow  | fs:write | **        |
        | slip | deny   | fs:wrote | drafts/** |
      When coder writes "hello" to "<path>"
      Then the answer is "<answer>"
      And the file "<path>" <exists>
      And the host's log mentions "reload failed"
      And the journal holds 1 "policy_loaded" record

      Examples:
        | outcome | path         | answer                       | exists         |
        | allow   | drafts/a.txt | completed                    | exists         |
        | refuse  | final/a.txt  | refused: permission_required | does not exist |

  Rule: A person can ask what the rules would decide

    @CFG-6
    Scenario Outline: Asked about <path>, explain says <word> and names the rule
      Given the rules:
        | id       | effect | actions  | resources |
        | anywhere | allow  | fs:write | **        |
        | reviewed | ask    | fs:write | docs/**   |
        | frozen   | deny   | fs:write | vendor/** |
      When someone runs `lictor explain --agent coder fs:write <path>`
      Then the command exits with status 0
      And the output's first word is "<word>"
      And the output mentions "<rule>"
      And the file "<path>" does not exist

      Examples:
        | path        | word  | rule     |
        | src/a.rs    | allow | anywhere |
        | docs/a.md   | ask   | reviewed |
        | vendor/a.rs | deny  | frozen   |
