Feature: Refusals become the narrowest rules, for a person to review
  Threat: someone who must guess what an agent needs allows too much. `lictor policy suggest` prints
  rules for exactly what was refused. The agent chose those resources, so they must stay text.
  Limit: it changes nothing, and cannot tell a need from a trick. That is the reviewer's job.

  Rule: A suggestion allows what was missing, and nothing else

    @WRI-7
    Scenario: The suggested rule is for one agent, one action and one oddly named file
      Given coder writes "hello" to "app/[id]*.txt", 2 times at once
      And the host stops
      When someone runs `lictor policy suggest`
      Then the output mentions "2 times"
      And the draft "new.toml" is the configuration with the output added
      And the draft "new.toml" says allow to coder for fs:write on "app/[id]*.txt"
      But the draft "new.toml" says deny to coder for fs:write on "app/i-other.txt"
      And the draft "new.toml" says deny to coder for fs:read on "app/[id]*.txt"
      And the draft "new.toml" says deny to tester for fs:write on "app/[id]*.txt"
      And the journal holds 1 "policy_loaded" record

    @WRI-8
    Scenario: Of a move's three needs, only the missing one is suggested
      Given the rules:
        | id    | effect | actions | resources |
        | inbox | allow  | fs:*    | inbox/**  |
      And the file "inbox/a.txt" holds "hello"
      And coder moves "inbox/a.txt" to "done.txt"
      And tester reads "other.txt"
      When someone runs `lictor policy suggest --agent coder --since 1h`
      Then the output mentions '"done.txt"'
      But the output does not mention "inbox"
      And the output does not mention "other.txt"

    @WRI-9
    Scenario: A suggestion that would lift a rule's condition says so
      Given the depot is an upstream
      And the rules:
        | id    | effect | actions   | resources    | when              |
        | small | allow  | tool:call | depot/refund | args.amount <= 20 |
      And coder calls "depot_refund" with '{"amount": 50}'
      When someone runs `lictor policy suggest`
      Then the output mentions '"depot/refund"'
      And the output mentions 'lifts the condition of the rule "small"'

  Rule: What no allow rule can mend is counted, and gets no rule

    @WRI-10
    Scenario: A deny, a ceiling, the host's own file and what is allowed by now are left out
      Given the host keeps its own files inside the workspace
      And the setting agents.tester.ceiling = ["fs:read docs/**"]
      And the rules:
        | id   | effect | actions | resources |
        | keys | deny   | fs:*    | *.pem     |
      And coder reads "tls.pem"
      And tester reads "src/main.rs"
      And coder reads "lictor.toml"
      And coder reads "notes.txt"
      And the host is reloaded with the rules:
        | id    | effect | actions | resources |
        | notes | allow  | fs:read | notes.txt |
      When someone runs `lictor policy suggest --json`
      Then the answer gives "left_out.denied" as "1"
      And the answer gives "left_out.outside_ceiling" as "1"
      And the answer gives "left_out.protected" as "1"
      And the answer gives "left_out.covered" as "1"
      And the answer gives "rules" as ""

  Rule: An agent's text stays text

    @WRI-11
    Scenario: A file name cannot add a pattern of its own, or reorder the screen
      Given coder calls "read_file" with '{"path": "a\", \"secrets.txt\", \"\u202e#"}'
      When someone runs `lictor policy suggest`
      Then the output mentions "secrets.txt"
      And the suggestions have nothing in them that acts on a terminal
      And the draft "new.toml" is the configuration with the output added
      And the draft "new.toml" says deny to coder for fs:read on "secrets.txt"
