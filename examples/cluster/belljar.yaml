version: 1
cluster:
  nats: ${NATS_URL}
agents:
  demo: {tools: [execute_python], token_env: AGENT_TOKEN}
approvers:
  desk: {token_env: DESK_TOKEN}
