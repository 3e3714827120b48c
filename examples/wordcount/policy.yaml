version: 1
filesystem:
  mounts:
    - {host: ./texts, guest: /texts}
