# Keeps the graph `code` in step with the files. `hookwright blocks run ts-entity-extractor` reads them all once.
name: code-graph
when:
  type: [file.created, file.updated, file.deleted]
  patterns: ["**/*.{ts,tsx,js,jsx}"]
then: {type: runActionBlock, actionBlockId: ts-entity-extractor}
