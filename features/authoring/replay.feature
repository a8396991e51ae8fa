Feature: A new policy can be tried on past calls
  Threat: an edit can stop work that used to run, or let through what used to be stopped. `lictor
  policy replay` puts the journal's calls to a draft, and reports each that changes.
  Limit: it judges rules and ceilings, not budgets or grants, and only from what the journal kept.

  Rule: Each call that would be decided otherwise is reported

    @WRI-12
    Scenario: Changes are listed with their rules, those that gain permission first
      Given the rules:
        | id    | effect | actions  | resources |
        | notes | allow  | fs:write | notes/**  |
      And coder writes "hi" to "notes/short.txt"
      And coder writes "a long story" to "notes/long.txt"
      And coder writes "hi" to "docs/a.txt"
      And the draft "new.toml" is the configuration with these rules in place of its own:
        | id  | effect | actions  | resources | when          |
        | all | allow  | fs:write | **        |               |
        | big | ask    | fs:write | **        | args.size > 5 |
      When someone runs `lictor policy replay new.toml`
      Then the output's first word is "deny"
      And the output mentions "deny -> allow: 1 call by coder (permission_required -> all)"
      And the output mentions "{call}"
      And the output mentions "allow -> ask: 1 call by coder (notes -> big)"
      And the output mentions "3 calls: 2 decided otherwise, 1 unchanged"
      But the output does not mention "short.txt"
      And the file "docs/a.txt" does not exist

    @WRI-17 @needs-sandbox
    Scenario: The operator's own command needs no rule under the draft either
      Given someone runs `lictor run --agent coder -- true`
      And the draft "new.toml" is the configuration with these rules in place of its own:
        | id  | effect | actions  | resources |
        | all | allow  | fs:write | **        |
      When someone runs `lictor policy replay new.toml`
      Then the output mentions "1 call: 0 decided otherwise, 1 unchanged"

    @WRI-13
    Scenario: An approved call counts once, under the draft's ceiling, and nothing of the draft runs
      Given the rules:
        | id     | effect | actions  | resources |
        | writes | ask    | fs:write | **        |
      And coder writes "hello" to "a.txt"
      And alice approves the call
      And coder follows the call and finds it "completed"
      And the host stops
      And the file "new.toml" holds:
        """
        store.dir = "new-state"
        agents.coder.ceiling = ["fs:read **"]
        agents.coder.token = { command = ["sh", "-c", "echo > {workspace}/ran"] }
        """
      When someone runs `lictor policy replay new.toml`
      Then the output mentions "ask -> deny: 1 call by coder (writes -> outside_ceiling)"
      And the output mentions "1 call: 1 decided otherwise"
      But the file "ran" does not exist
      And the file "new-state" does not exist

  Rule: What cannot be judged is counted, not guessed

    @WRI-14
    Scenario Outline: A draft that tests <field> gives <result>
      Given the rules:
        | id   | effect | actions    | resources |
        | shop | allow  | http:write | {shop}/** |
      And coder calls "http_request" with '{"url": "{shop}/pay", "method": "POST", "headers": {"Authorization": "hunter2"}, "body": "{\"amount\": 50}"}'
      And the draft "new.toml" is the configuration with these rules in place of its own:
        | id   | effect | actions    | resources | when        |
        | shop | allow  | http:write | {shop}/** | <condition> |
      When someone runs `lictor policy replay new.toml`
      Then the output mentions "<result>"
      And the journal does not mention "hunter2"
      And the shop has received 1 request

      Examples:
        | field              | condition                         | result              |
        | the amount         | args.json.amount < 20             | 1 decided otherwise |
        | a concealed header | args.headers.authorization == 'x' | 1 not judged        |

    @WRI-15
    Scenario: A call whose payload is erased is not judged
      Given the setting store.retain_payloads = "1s"
      And coder writes "hello" to "maria-lopez.txt"
      And 1 second passes
      And the host restarts
      And the journal does not mention "maria-lopez"
      And the draft "new.toml" is the configuration with these rules in place of its own:
        | id  | effect | actions  | resources |
        | all | allow  | fs:write | **        |
      When someone runs `lictor policy replay new.toml`
      Then the output mentions "1 not judged: the payload is erased"

    @WRI-16
    Scenario: Refusals that were only counted are not judged
      Given the setting limits.refusals_per_minute = 5
      And coder writes "hello" to "draft-{n}.txt", 30 times at once
      And the host stops
      And the draft "new.toml" is the configuration with these rules in place of its own:
        | id  | effect | actions  | resources |
        | all | allow  | fs:write | **        |
      When someone runs `lictor policy replay new.toml`
      Then the output mentions "30 calls:"
      And the output mentions "not judged: the refusal was only counted"
