version: 1
filesystem:
  mounts:
    - {host: ./data, guest: /data, access: read}
limits: {timeout: 5s, memory: 128MiB}
