# Read data. The code can read the folder `data`, beside this file, and change nothing on the host.
version: 1

filesystem:
  mounts:
    - host: ./data
      guest: /data # where the code finds it
      access: read
      # include: ["**/*.csv"] # grants just these files
  deny: # guest paths; these win over any mount
    - "**/.env*"
    - "**/*.{pem,key}"

limits:
  timeout: 30s
  memory: 512MiB

# The policy does not load unless these hold.
tests:
  - allow: read /data/sales.csv
  - deny: write /data/sales.csv
  - deny: read /data/.env
