Feature: The OpenAPI document gives an agent its tools and nothing else
  Threat: a runtime imports the document whole, and hands its model the means to approve calls.
  Limit: the document needs no token, so the names and arguments of all tools are public.

  Rule: The agent's view has only tools

    @API-1
    Scenario: The agent's view has one operation for each of its tools, and nothing for people
      Given the depot is an upstream
      And the rules:
        | id      | effect | actions   | resources    |
        | reads   | allow  | fs:read   | **           |
        | refunds | ask    | tool:call | depot/refund |
      When coder requests "GET /v1/openapi.json?audience=agent"
      Then the operations are coder's tools, on the routes that always give 200, and no others
      And the list has "read_file, depot_refund"
      But the answer does not mention "/v1/approvals"

    @API-2
    Scenario: On the agent's routes a refusal arrives with HTTP 200, so that its reason is not dropped
      When coder requests "POST /v1/agent/tools/write_file" with '{"path": "a.txt", "content": "hello"}'
      Then the HTTP status is 200
      And the answer is "refused: permission_required"
      And the file "a.txt" does not exist
      And the journal holds 1 "refused" record

  Rule: Every operation says truly whom it is for

    @API-3
    Scenario: The whole document gives each operation an audience, and the host keeps to it
      When nobody requests "GET /v1/openapi.json"
      Then the answer mentions "/v1/approvals"
      And every operation names its audience
      And coder is forbidden every operation whose audience is only people
