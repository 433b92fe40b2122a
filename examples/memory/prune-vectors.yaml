# Each night, removes embedded changes that are repeated or more than half a year old.
name: prune-vectors
when: {type: cron, cron: "0 3 * * *"}
then:
  type: runActionBlock
  actionBlockId: vector-pruner
  params: {collection: diffs, maxAgeDays: 180}
