Feature: A streamed reply stays in the books until it ends
  Threat: a program opens a download and walks away, and its hold is lost or never charged.
  Limit: a stream's contents are not kept, so a retry cannot be answered from the journal.

  Rule: The hold travels with the stream, and is settled once

    @LIB-6
    Scenario: While a download is under way, its hold keeps the next one out
      Given a team's own host
      And the rules:
        | id     | effect | actions   | resources |
        | browse | allow  | http:read | {shop}/** |
      And the budgets:
        | id        | unit  | limit | actions   |
        | downloads | calls | 1     | http:read |
      And the shop answers "/catalogue" with 2048 KiB of text
      And coder begins to download "{shop}/catalogue"
      When coder begins to download "{shop}/catalogue"
      Then the answer is "refused: budget_exceeded"
      And the shop has received 1 request
      And the budget "downloads" shows 0 spent and 1 held for coder
      And the first call is journaled as "opened"

    @LIB-7
    Scenario Outline: When a program <deed>, the call is closed as <outcome> and charged once
      Given a team's own host
      And the rules:
        | id     | effect | actions   | resources |
        | browse | allow  | http:read | {shop}/** |
      And the budgets:
        | id        | unit  | limit | actions   |
        | downloads | calls | 1     | http:read |
      And the shop answers "/catalogue" with 2048 KiB of text
      And coder begins to download "{shop}/catalogue"
      When coder <deed>
      Then the call is journaled as "opened, closed"
      And the call's "closed" record gives "outcome" as "<outcome>"
      And the shop has received 1 request
      And the budget "downloads" shows 1 spent and 0 held for coder

      Examples:
        | deed                  | outcome   |
        | finishes the download | completed |
        | drops the download    | abandoned |
