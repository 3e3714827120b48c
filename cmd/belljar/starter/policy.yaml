# What the code that a model writes may do. It never has a network.
version: 1

filesystem:
  mounts:
    - {host: ./data, guest: /data, access: read}
  deny: ["**/.env*"]

tools: [word_count, sign_off] # as belljar.tools.NAME(...)

tests:
  - allow: read /data/sample.csv
  - deny: write /data/sample.csv
