Feature: Everyone signs in, and may do only what their role allows
  Threat: a stranger uses the host, or an agent reaches what is meant for people or for another agent.
  Limit: a token is the whole proof of identity. Whoever holds one is taken for its owner.

  Rule: Without a known token there is only the health check

    @ACC-1 @guards-authentication
    Scenario Outline: A call from <whom> gets HTTP <status>
      Given the rules:
        | id  | effect | actions  | resources |
        | all | allow  | fs:write | **        |
      When <name> requests "POST /v1/tools/write_file?wait=20" with '{"path": "a.txt", "content": "hello"}'
      Then the HTTP status is <status>
      And the file "a.txt" <exists>
      And the journal holds <opened> "opened" records

      Examples:
        | whom                   | name    | status | exists         | opened |
        | an agent               | coder   | 200    | exists         | 1      |
        | a client with no token | nobody  | 401    | does not exist | 0      |
        | an unknown token       | mallory | 401    | does not exist | 0      |
        | a person               | alice   | 403    | does not exist | 0      |

  Rule: Each route admits its own roles

    @ACC-2 @guards-roles
    Scenario Outline: <whom> who asks for <path> gets HTTP <status>
      When <name> requests "GET <path>"
      Then the HTTP status is <status>

      Examples:
        | whom        | name   | path          | status |
        | Anyone      | nobody | /healthz      | 200    |
        | Anyone      | nobody | /v1/events    | 401    |
        | An approver | alice  | /v1/approvals | 200    |
        | An auditor  | audrey | /v1/approvals | 403    |
        | An agent    | coder  | /v1/approvals | 403    |
        | An operator | olga   | /metrics      | 200    |
        | An approver | alice  | /metrics      | 403    |

  Rule: One agent's calls do not exist for another

    @ACC-3 @guards-own-calls
    Scenario Outline: <whom> <outcome> coder's call
      Given the rules:
        | id  | effect | actions  | resources |
        | all | ask    | fs:write | **        |
      And coder writes "hello" to "a.txt"
      When <name> requests "<request>"
      Then the HTTP status is <status>
      And the call is journaled as "parked"

      Examples:
        | whom          | outcome         | name   | request                        | status |
        | Its own agent | can see         | coder  | GET /v1/calls/{call}           | 200    |
        | An auditor    | can see         | audrey | GET /v1/calls/{call}           | 200    |
        | Another agent | cannot see      | tester | GET /v1/calls/{call}           | 404    |
        | Another agent | cannot withdraw | tester | POST /v1/calls/{call}/withdraw | 404    |
