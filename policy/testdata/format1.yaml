version: 1
filesystem:
  mounts:
    - {host: ./format1.yaml, guest: /data, access: read}
    - {host: ., guest: /out, access: write, links: true}
    - {host: .., guest: /repo, access: review, include: ["**/*.{go,md}"]}
  deny: ["**/.env", "/out/private/**"]
network: deny
env: {TZ: Europe/Oslo}
tools: [lookup]
limits: {timeout: 5s, memory: 128MiB, disk: 0, output: 1kB, files: 7, open_files: 16, tool_calls: 3}
tests:
  - allow: write /repo/a/b.go
  - deny: read /repo/a/b.txt
  - deny: read /out/private/x
