version: 1
filesystem:
  mounts:
    - {host: ../data, guest: /data, access: write}
