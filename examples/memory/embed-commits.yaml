# Lets `hookwright memory vectors search diffs QUESTION` find a change by its meaning.
name: embed-commits
when: {type: git.commit}
then: {type: runActionBlock, actionBlockId: diff-embedder}
