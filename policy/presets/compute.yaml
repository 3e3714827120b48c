# Compute only. The code gets no file, variable or tool of the host's, and never a network.
# Python still has /work and /tmp, which are in memory and gone after the call.
version: 1

limits:
  timeout: 30s
  memory: 512MiB
  disk: 256MiB # the growth of all files together
  output: 64KiB # of stdout, and again of stderr

# The policy does not load unless these hold.
tests:
  - deny: read /etc/passwd
