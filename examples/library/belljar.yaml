version: 1
state: ./.belljar
python: {policy: policies/code.yaml}
tools:
  - python: tools/lookup.py
    policy: policies/read.yaml
  - python: tools/desk.py
    policy: policies/write.yaml
agents:
  librarian: {tools: [execute_python, my_lib_lookup, my_lib_renew, my_lib_report_loss]}
  kiosk: {tools: [my_lib_lookup]}
