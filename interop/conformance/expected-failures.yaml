# The 2025-11-25 scenarios that fail, and why. Every required 2026-07-28 scenario passes.
server:
  - resources-subscribe # The host does not relay changes to a single resource, and does not declare `subscribe`.
  - resources-unsubscribe # It subscribes first, which the host turns down.
  - server-sse-polling # Not scored. The host does not resume a closed stream: the client sends the call again, and joins it.
