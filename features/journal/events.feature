Feature: The journal can be followed as it is written
  Threat: a monitor misses records while it is disconnected, or an agent watches another's work.
  Limit: a stream ends when its host stops, and the client must connect again.

  Rule: A subscriber gets each record that it may see, once and in order

    @EVT-1
    Scenario Outline: A subscriber who last saw record <seen> gets every later one, old and new
      Given the rules:
        | id     | effect | actions  | resources |
        | writes | allow  | fs:write | **        |
      And coder writes "hello" to "a.txt"
      And audrey subscribes to the events, having last seen record <seen>
      When coder writes "hello" to "b.txt"
      Then the events are the journal's records from record <next> on

      Examples:
        | seen | next |
        | 0    | 1    |
        | 2    | 3    |

    @EVT-2
    Scenario: An agent gets only the records of its own calls
      Given the rules:
        | id     | effect | actions  | resources |
        | writes | allow  | fs:write | **        |
      And coder subscribes to the events
      And tester writes "hello" to "a.txt"
      When coder writes "hello" to "b.txt"
      Then the events are the journal's records about coder, and no others
