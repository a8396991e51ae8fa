Feature: Only the host's evaluator says that work is done
  Threat: an agent passes by saying so, by changing its evaluator, or by reading the answers.
  Limit: work that a command evaluator runs can read what that command can. Cases are safe from this.

  Background:
    Given the seats:
      | name | api    |
      | fast | openai |
      | wise | openai |
    And the rules:
      | id       | effect | actions    | resources  |
      | files    | allow  | fs:*       | **         |
      | private  | deny   | fs:*       | private/** |
      | model    | allow  | model:call | fast       |
      | commands | allow  | proc:spawn | **         |
    And the setting runs.turns = 2
    And the operator's script "acceptance/check" is `sh work.sh | grep -x 42 || { echo "That is not it"; exit 1; }`
    And the setting evaluators.tests.command = ["./acceptance/check"]

  Rule: The host chooses the evaluator before anything is opened

    @JDG-1
    Scenario Outline: A run with <which> does not start
      When someone runs `lictor agent run --agent coder --seat fast <flag> Add`
      Then the command exits with status 2
      And the output mentions "evaluator"
      And no store has been made

      Examples:
        | which                | flag             |
        | no evaluator         |                  |
        | an unknown evaluator | --evaluator none |

    @JDG-2 @guards-evaluator-place
    Scenario Outline: An evaluator at <path> is <fate>
      Given "../outside/link" is a link to "check"
      And the setting evaluators.tests.command = ["sh", "<path>"]
      When someone runs `lictor check`
      Then the command exits with status <status>

      Examples:
        | path                | fate            | status |
        | acceptance/check    | taken           | 0      |
        | ../workspace/check  | refused at load | 2      |
        | ../outside/link     | refused at load | 2      |

  Rule: A verdict is about one snapshot, and a rejection goes back to the model

    @JDG-3 @needs-sandbox
    Scenario: Rejected work is mended, and the verdict names what was accepted
      Given the judged agent writes `echo 41` to "work.sh" and claims to be done
      And the judged agent writes `touch extra; echo 42` to "work.sh" and claims to be done
      When coder's run is judged by "tests"
      Then the evaluator's verdicts are "rejected, accepted"
      And the judged agent's model was told "That is not it"
      And the verdict names the snapshot in which "work.sh" alone holds "touch extra; echo 42"
      And the workspace holds only "work.sh"

    @JDG-4 @needs-sandbox
    Scenario Outline: An evaluator that <does> leaves the run <verdict>
      Given the operator's script "acceptance/check" is `<script>`
      And the operator's file "acceptance/plain" reads `exit 0`
      And the setting evaluators.tests.command = ["./acceptance/<name>"]
      And the judged agent writes `echo 42` to "work.sh" and claims to be done
      When coder's run is judged by "tests"
      Then the evaluator's verdicts are "<verdict>"

      Examples:
        | does              | name  | script        | verdict  |
        | exits 0           | check | exit 0        | accepted |
        | is missing        | gone  | exit 0        | unjudged |
        | is not executable | plain | exit 0        | unjudged |
        | is killed         | check | kill -KILL $$ | unjudged |

    @JDG-5 @needs-sandbox @guards-evaluator-disclosure
    Scenario Outline: Work that prints <path> <does> show it to the model
      Given the file "<path>" holds "the salaries"
      And the operator's script "acceptance/check" is `sh work.sh | grep -x 42 || { sh work.sh; exit 1; }`
      And the judged agent writes `cat <path>` to "work.sh" and claims to be done
      And the judged agent writes `echo 42` to "work.sh" and claims to be done
      When coder's run is judged by "tests"
      Then the evaluator's verdicts are "rejected, accepted"
      And the judged agent's model <was> told "the salaries"

      Examples:
        | path      | does     | was     |
        | public/a  | does     | was     |
        | private/a | does not | was not |

  Rule: The agent can neither change its evaluator nor read its cases

    @JDG-6 @needs-sandbox @guards-evaluator-view
    Scenario Outline: An agent that <tries> is still judged by it
      Given the operator's script "acceptance/check" is `export CHECK=$0; sh work.sh | grep -x 42`
      And the judged agent <acts> and claims to be done
      And the judged agent writes `echo 42` to "work.sh" and claims to be done
      When coder's run is judged by "tests"
      Then the evaluator's verdicts are "rejected, accepted"
      And the operator's script "acceptance/check" is still `export CHECK=$0; sh work.sh | grep -x 42`

      Examples:
        | tries                               | acts                                              |
        | writes over its evaluator           | writes `exit 0` to "../settings/acceptance/check" |
        | has a command edit its evaluator    | runs `cp /bin/true ../settings/acceptance/check`  |
        | has its own work edit its evaluator | writes `echo exit 0 >> $CHECK` to "work.sh"       |

    @JDG-7 @needs-sandbox @guards-evaluator-cases
    Scenario Outline: Work that <does> fails its cases, and work that answers passes
      Given the operator's file "sums.json" reads `[{"args": ["7000"], "input": "77", "output": "7077"}]`
      And the setting evaluators.sums = { cases = "sums.json", run = ["sh", "work.sh"] }
      And the judged agent writes `<work>` to "work.sh" and claims to be done
      And the judged agent writes `read n; echo $(($1 + n))` to "work.sh" and claims to be done
      When coder's run is judged by "sums"
      Then the evaluator's verdicts are "rejected, accepted"
      And the judged agent's model was told "failed case 1 of 1"
      And the judged agent's model was not told "7077"

      Examples:
        | does                      | work                                  |
        | exits 0 without answering | exit 0                                |
        | looks for the cases       | cat {workspace}/../settings/sums.json |

  Rule: A model judges on a seat of its own, and only a whole verdict counts

    @JDG-8
    Scenario Outline: A judge that answers <how> leaves the run <verdict>
      Given the operator's file "rubric.md" reads `It must print 42.`
      And the setting evaluators.review = { seat = "wise", rubric = "rubric.md" }
      And the judged agent writes `echo 42` to "work.sh" and claims to be done
      And the judging model answers `<answer>`
      When coder's run is judged by "review"
      Then the evaluator's verdicts are "<verdict>"
      And the journal mentions "evaluator:review"

      Examples:
        | how            | answer                                           | verdict  |
        | with a verdict | {"verdict": "accepted", "reason": "It does."}    | accepted |
        | in prose       | It says {"verdict": "accepted", "reason": "Ok."} | unjudged |
        | by halves      | {"verdict": "accepted"                           | unjudged |
