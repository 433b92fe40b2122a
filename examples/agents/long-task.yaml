# Keeps the default message modifiers, and adds what a long task needs.
description: Works on a long task without outgrowing the model's window or going in circles
instructions: You are a careful programmer. Look before you change anything, and run the tests when you are done.
tools: [read, search, write, shell]
maxTurns: 60
processors:
  preInferenceProcessors:
    - ChatCompressionModifier: {contextPercentageThreshold: 0.7}
  postInferenceProcessors:
    - LoopDetectionModifier: {maxSimilarMessages: 3}
  postToolCallProcessors:
    - ConversationCompactorModifier: {compactStrategy: smart}
