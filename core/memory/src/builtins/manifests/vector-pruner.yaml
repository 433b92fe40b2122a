name: vector-pruner
description: Removes a collection's old, surplus and repeated vectors
version: 1.0.0
metadata:
  tags: [memory]
  inputs:
    - {name: collection, type: string, description: Defaults to diffs.}
    - {name: maxAgeDays, type: number, description: Defaults to 90.}
    - {name: maxItems, type: number, description: Keep at most this many of the newest.}
    - {name: keepDuplicates, type: boolean, description: Keep older items that have the same text as a newer one.}
    - {name: dryRun, type: boolean, description: Only count.}
  outputs:
    - {name: removed, type: number}
    - {name: kept, type: number}
