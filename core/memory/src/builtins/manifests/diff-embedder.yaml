name: diff-embedder
description: Embeds a commit's changes, so that a question in other words finds them
version: 1.0.0
metadata:
  tags: [memory, git]
  inputs:
    - {name: sha, type: string, description: A commit. Defaults to HEAD.}
    - {name: collection, type: string, description: Defaults to diffs.}
  outputs:
    - {name: sha, type: string}
    - {name: chunks, type: number}
    - {name: files, type: array}
    - {name: skipped, type: array, description: 'Each has a path and a reason.'}
