name: ts-entity-extractor
description: Keeps a graph of the classes, functions, types, imports and calls in TypeScript and JavaScript files
version: 1.0.0
metadata:
  tags: [memory, code]
  inputs:
    - {name: path, type: string, description: 'A file or folder. With neither this nor paths, the whole workspace.'}
    - {name: paths, type: 'string[]'}
    - {name: graph, type: string, description: Defaults to code.}
  outputs:
    - {name: files, type: number}
    - {name: entities, type: number}
    - {name: removedFiles, type: number}
