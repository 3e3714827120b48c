version: 1
filesystem:
  mounts:
    - {host: project, guest: /project, access: review}
    - {host: out, guest: /out, access: write}
tools: [add, pay]
limits: {memory: 64MiB, timeout: 100s}
