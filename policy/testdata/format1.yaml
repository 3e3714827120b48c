version: 1
filesystem:
  mounts:
    - {host: ./format1.yaml, guest: /data, access: read}
    - {host: ., guest: /out, access: write, links: true}
network: deny
env: {TZ: Europe/Oslo}
limits: {timeout: 5s, memory: 128MiB, disk: 0, output: 1kB, files: 7, open_files: 16}
