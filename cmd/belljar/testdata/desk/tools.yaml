version: 1
filesystem: {mounts: [{host: out, guest: /out, access: write}]}
