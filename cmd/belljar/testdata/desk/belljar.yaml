version: 1
state: ./.belljar
lease: 2s
python: {policy: code.yaml}
tools:
  - python: tools.py
    policy: tools.yaml
agents:
  ann: {tools: [execute_python, add, pay], token_env: ANN_TOKEN}
  bob: {tools: [execute_python], token_env: BOB_TOKEN}
approvers:
  desk: {token_env: DESK_TOKEN}
