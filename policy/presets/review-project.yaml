# Review a project. The code can read the folder that this file is in, and propose changes to it.
# Nothing on the host changes until someone runs `belljar changes apply`.
version: 1

filesystem:
  mounts:
    - host: .
      guest: /project # where the code finds it
      access: review
  deny: # guest paths; these win over any mount
    - "**/.git" # its hooks and settings run on the host
    - "**/.env*"
    - "**/*.{pem,key}"

limits:
  timeout: 60s
  disk: 256MiB # staged changes count against this

# The policy does not load unless these hold.
tests:
  - allow: write /project/README.md
  - deny: read /project/.env
  - deny: write /project/.git/hooks/pre-commit
