name: "NAME"
description: Says hello
version: 1.0.0
entryPoint: ENTRY
inputs:
  - {name: who, type: string, default: world, description: Whom to greet}
outputs:
  - {name: greeting, type: string}
