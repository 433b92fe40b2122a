# Hands an agent the most useful recent notes when its session starts.
name: start-with-notes
when: {type: session.post_create}
then:
  type: addContext
  memory: {maxTokens: 1500}
