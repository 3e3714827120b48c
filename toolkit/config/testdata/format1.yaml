# Every key of version 1. Every later version must load it.
version: 1
state: ./state
approval_ttl: 2h
retention: 7d
lease: 20s
limits:
  total: {running: 8, queued: 8, pending: 8, paused: 2}
  per_agent: {running: 4}
python:
  enabled: true
  policy: policy.yaml
  image: base
  sessions: {max: 10, memory: 1GiB, idle: 5m}
tools:
  - {python: tools, policy: policy.yaml, risk: medium}
  - wasm: count.wasm
    sha256: "00"
    policy: policy.yaml
    name: count
    description: Count.
    parameters: {type: object, properties: {text: {type: string}, lines: {type: boolean}}}
    args: [[-l, "{lines}"], "-"]
    stdin: "{text}"
    output: text
  - http:
      method: POST
      url: "${SHOP}/orders/{order}"
      headers: {Authorization: "Bearer ${TOKEN}"}
      max_reply: 64KiB
    name: refund
    description: Refund.
    parameters:
      type: object
      properties:
        order: {type: integer, maximum: 1234567890123456789}
        zip: {enum: [007, "1", 1e3, no, True]}
        shop: {type: string}
        user: {type: string}
        pin: {type: string}
    approval_required: true
    idempotent: true
    max_retries: 2
    timeout: 5s
    presets: {shop: north}
    subject_as: user
    secret: [pin]
    grant_only: true
  - {mcp: {command: [server], env: [KEY]}, unsandboxed: true, prefix: a_, only: [x]}
  - mcp: {url: "${MCP}", headers: {X-Key: "${KEY}"}}
overrides:
  refund: {description: Refund an order., timeout_seconds: 6}
agents:
  clerk: {tools: [refund, a_x], token_env: CLERK}
approvers:
  desk: {token_env: DESK}
cluster: {nats: "tls://a:4222,tls://b:4222", name: shop, copies: 3, credentials: "${CREDENTIALS}", tls: {ca: ca.pem, cert: cert.pem, key: key.pem}}
