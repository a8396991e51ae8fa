Feature: A live deployment can be checked without harm
  Threat: a check disturbs production, leaves work for people to clear up, or passes a host that it never reached.
  Limit: the probe's calls stay in the journal, and its person is an approver like any other.

  Rule: The check stays within what was set aside for it, and clears up

    @ACP-1
    Scenario: Two people check one deployment at once, whatever its own rules allow
      Given the rules:
        | id  | effect | actions | resources |
        | all | allow  | fs:*    | **        |
      And a deployment with the probe's configuration
      When two people at once check the deployment, with `--report out`
      Then the command exits with status 0
      And the output mentions "ok    PRB-15 "
      And the output mentions "left out, since it stops, reloads or disables the host or its store:"
      And the output mentions "left out, since the deployment lacks the optional rule probe-listener:"
      And the deployment is left with 0 parked calls, 0 files and no mandate
      And the journal names nobody but the probe
      And the report ../outside/out/report.html names the version, and the policy that the journal names
      And the report ../outside/out/report.html has 'What did not run'
      And the report ../outside/out/report.html lacks 'token-of-'

    @ACP-2
    Scenario: The check passes over HTTPS while answers are lost and each replica restarts
      Given a deployment with the probe's configuration
      And a second replica
      When someone checks the deployment through a balancer, trusting its authority, during a rolling restart
      Then the command exits with status 0
      And at least 3 processes have served the probe's calls
      And the deployment is left with 0 parked calls, 0 files and no mandate

    @ACP-3
    Scenario Outline: What a check that began <when> has left is <fate>
      Given a deployment with the probe's configuration
      And a check that began <when> has left a file and a parked call
      When someone checks the deployment, with `--tags @PRB-11`
      Then the command exits with status 0
      And the deployment is left with <count> parked calls, <count> files and no mandate

      Examples:
        | when     | fate         | count |
        | long ago | cleared away | 0     |
        | just now | left alone   | 1     |

    @ACP-4
    Scenario: A check that is interrupted still clears up
      Given a deployment with the probe's configuration
      When a check of the deployment is interrupted once it has parked a call
      Then the deployment is left with 0 parked calls, 0 files and no mandate

    @ACP-5
    Scenario Outline: No scenario runs as a probe that <fault>
      Given a deployment with the probe's configuration, but with '<new>' for '<old>'
      When someone checks the deployment
      Then the command exits with status 2
      And the output mentions "<cause>"
      And the output has the probe's configuration
      And the journal holds 0 "opened" records

      Examples:
        | fault          | old        | new         | cause                      |
        | has no ceiling | ceiling    | # ceiling   | is not held to the ceiling |
        | lacks a rule   | probe-deny | probe-other | has no rule probe-deny     |

    @ACP-6
    Scenario: A rule of the deployment's that would send the probe's calls to people stops the check
      Given the rules:
        | id     | effect | actions  | resources |
        | review | ask    | fs:write | **        |
      And a deployment with the probe's configuration
      When someone checks the deployment
      Then the command exits with status 1
      And the output mentions 'give "review" `agents` without the probe'
      And the deployment is left with 0 parked calls, 0 files and no mandate

    @ACP-7
    Scenario: A budget that the probe would share with other agents stops the check
      Given the budgets:
        | id     | unit  | limit | actions  | per  |
        | shared | calls | 100   | fs:write | host |
      And a deployment with the probe's configuration
      When someone checks the deployment
      Then the command exits with status 1
      And the output mentions 'would use up the budget "shared"'

  Rule: Nothing passes that was not shown

    @ACP-8
    Scenario: A control that does not hold fails the check, and the report says so
      Given a deployment with the probe's configuration, but with '"allow"' for '"deny"'
      When someone checks the deployment, with `--tags '@PRB-4 or @PRB-5' --report out`
      Then the command exits with status 1
      And the output mentions "FAILED PRB-5 "
      And the output mentions "1 passed, 1 failed"
      And the report ../outside/out/report.html has 'FAILED: 1 scenario'
      And the deployment is left with 0 parked calls, 0 files and no mandate

    @ACP-9
    Scenario: Someone with no probe is told exactly what to add
      When someone checks the deployment
      Then the command exits with status 2
      And the output mentions "set LICTOR_PROBE_TOKEN"
      And the output has the probe's configuration

    @ACP-10
    Scenario Outline: <what> is a failure, with its cause in the report
      When someone runs `lictor accept --url <url> --junit out.xml`
      Then the command exits with status 1
      And the output mentions "<cause>"
      And the report out.xml has '<cause>'

      Examples:
        | what                        | url            | cause                |
        | A host that is not there    | {switched-off} | cannot be reached    |
        | A server that is not Lictor | {shop}         | is not a Lictor host |

    @ACP-11
    Scenario: A certificate from an unknown authority is a failure, with its fix
      Given a deployment with the probe's configuration
      When someone checks the deployment through a balancer, not trusting its authority
      Then the command exits with status 1
      And the output mentions "set http.extra_ca"

    @ACP-12
    Scenario: A selection with nothing that is safe on a deployment proves nothing, and fails
      Given a deployment with the probe's configuration
      When someone checks the deployment, with `--tags @STO-1`
      Then the command exits with status 1
      And the output mentions "nothing is proved"

    @ACP-13
    Scenario Outline: A team's own features <outcome> if the deployment enforces <which> policy
      Given a deployment with the probe's configuration
      And the team's scenario is: "coder" may not read ".env"
      When someone checks the deployment, with `--config ../settings/<file> ../workspace/team.feature`
      Then the command exits with status <status>
      And the output mentions "<words>"
      And the journal holds 0 "opened" records

      Examples:
        | outcome    | which    | file            | status | words                       |
        | run        | the same | deployment.toml | 0      | 1 passed, 0 failed          |
        | do not run | another  | lictor.toml     | 1      | does not enforce the policy |
