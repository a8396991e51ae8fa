Feature: Streams through the proxy flow, and end honestly
  Threat: a broken download passes for a whole one, a stream outlives its permission, or a large
  one uses up the host.
  Limit: what has been passed on is not taken back.

  At "/events" the market sends one event, and a second when it is told to go on. At "/broken" it
  breaks off instead. At "/socket" it repeats each message, with the credential that it got.

  Background:
    Given the proxy is on
    And the credential "sesame-4711" is bound to "{market}/**", and comes from a variable
    And the rules:
      | id  | effect | actions | resources                            |
      | web | allow  | http:*  | {market}/**, {market without TLS}/** |

  Rule: A stream is passed on as it comes

    @PXY-22
    Scenario Outline: The client sees the first event before the second is sent, <way>
      Given coder sends "GET <server>/events" through the proxy, <way>, and stays on the line
      When the market goes on with its answer
      Then the proxied answer ends in good order
      And the answer mentions "data: two"
      And the call's "closed" record gives "outcome" as "completed"

      Examples:
        | server               | way           |
        | {market}             | over HTTP/1.1 |
        | {market}             | over HTTP/2   |
        | {market without TLS} | over HTTP/1.0 |

    @PXY-23 @needs-linux
    Scenario: A large download is not held in memory
      Given coder sends "GET {market without TLS}/orders" through the proxy
      And the memory of the proxy's host is noted
      When coder sends "GET {market without TLS}/film" through the proxy
      Then the proxy passed on 48 MiB, with under 20 MiB more memory

  Rule: A stream that breaks never looks complete

    @PXY-24
    Scenario Outline: The client is shown the server's break, <way>
      Given coder sends "GET <server>/broken" through the proxy, <way>, and stays on the line
      When the market goes on with its answer
      Then the proxied answer breaks off
      And the call's "closed" record gives "outcome" as "failed"

      Examples:
        | server               | way           |
        | {market}             | over HTTP/1.1 |
        | {market}             | over HTTP/2   |
        | {market}             | over HTTP/1.0 |
        | {market without TLS} | over HTTP/1.0 |

    @PXY-25
    Scenario: An answer with no declared end breaks off if the host is killed
      Given coder sends "GET {market without TLS}/events" through the proxy, over HTTP/1.0, and stays on the line
      When the host is killed
      Then the proxied answer breaks off

    @PXY-26
    Scenario: A host that is told to stop lets a stream finish
      Given coder sends "GET {market}/events" through the proxy, and stays on the line
      And the host is told to stop
      When the market goes on with its answer
      Then the proxied answer ends in good order
      And the host exits cleanly
      And the call is journaled as "opened, closed"

  Rule: A WebSocket is one call, which reads and writes

    @PXY-27 @guards-scrubbing
    Scenario: A WebSocket has the credential on its handshake, and in no message
      Given coder sends "GET {market}/socket" through the proxy, as a WebSocket
      When the proxy's client says "hello" on the WebSocket
      Then the proxied WebSocket gives "hello, and you sent Bearer [redacted]"
      And what reached the market mentions "Bearer sesame-4711"
      But what reached the market does not mention "permessage-deflate"
      And the proxied WebSocket can be closed in good order
      And the call's "closed" record gives "outcome" as "completed"

    @PXY-28
    Scenario: A rule that allows only reading opens no WebSocket
      Given the rules:
        | id  | effect | actions   | resources   |
        | web | allow  | http:read | {market}/** |
      When coder sends "GET {market}/socket" through the proxy, as a WebSocket
      Then the answer is "refused: permission_required"
      And the answer mentions "http:write"
      And 0 requests reached the market

    @PXY-29
    Scenario: An approval serves the next handshake, though its key is new
      Given the rules:
        | id  | effect | actions | resources               |
        | web | ask    | http:*  | {market without TLS}/** |
      And coder sends "GET {market without TLS}/socket" through the proxy, as a WebSocket
      And alice approves the call
      When the same request goes through the proxy again
      Then the HTTP status is 101
      And the call is journaled as "parked, decided, opened"

    @PXY-30
    Scenario Outline: A WebSocket breaks off when <why>
      Given coder sends "GET {market}/socket" through the proxy, as a WebSocket
      When the proxy's client says "<message>" on the WebSocket
      Then the proxied WebSocket breaks off
      And the call is journaled as "opened, closed"

      Examples:
        | why                           | message          |
        | the server hangs up           | hang up          |
        | the agent sends its own token | {token of coder} |

  Rule: A stream ends when its permission is withdrawn

    @PXY-31 @guards-withdrawal
    Scenario Outline: After a reload that <does> it, a stream <ends>
      Given coder sends "GET {market}/events" through the proxy, and stays on the line
      And the host is reloaded with the rules:
        | id  | effect   | actions | resources   |
        | web | <effect> | http:*  | {market}/** |
      And the call is journaled as "<journal>"
      When the market goes on with its answer
      Then the proxied answer <ends>

      Examples:
        | does         | effect | journal        | ends               |
        | still allows | allow  | opened         | ends in good order |
        | denies       | deny   | opened, closed | breaks off         |

    @PXY-32 @guards-withdrawal
    Scenario: A WebSocket ends when its rule is taken away
      Given coder sends "GET {market}/socket" through the proxy, as a WebSocket
      When the host is reloaded with the rules:
        | id  | effect | actions   | resources   |
        | web | allow  | http:read | {market}/** |
      Then the proxied WebSocket breaks off
      And the call is journaled as "opened, closed"
      And the journal mentions "Its permission was withdrawn"

  Rule: Connections are limited

    @PXY-33
    Scenario: A connection past the limit is told to come back
      Given the setting limits.connections = 1
      And coder sends "GET {market}/events" through the proxy, and stays on the line
      When coder sends "GET {market}/orders" through the proxy
      Then the HTTP status is 503
      And 1 request reached the market

    @PXY-34
    Scenario: A WebSocket that carries nothing is closed
      Given the setting proxy.idle_timeout = "3s"
      When coder sends "GET {market without TLS}/socket" through the proxy, as a WebSocket
      Then the proxied WebSocket breaks off
      And the journal mentions "Nothing moved"
