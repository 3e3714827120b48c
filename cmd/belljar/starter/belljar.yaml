# After a change here, in a policy or in a tool, review it and run `belljar tools lock`.
version: 1
state: ./.belljar # calls, approvals, the audit log and staged changes; keep it out of version control

python: # the built-in execute_python
  policy: policy.yaml

tools:
  - python: tools/sample.py # each @tool function; with no policy, they are granted nothing

# For `belljar serve`. Without these, it makes a token for one agent and one approver.
# agents:
#   assistant: {tools: [execute_python, word_count, sign_off], token_env: ASSISTANT_TOKEN}
# approvers:
#   desk: {token_env: DESK_TOKEN}
