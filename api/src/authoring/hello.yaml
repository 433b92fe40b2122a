# A hook binds events (`when`) to an action (`then`). Try this one:
#
#   hookwright emit custom.hello --wait
#
# After an edit, `hookwright check` finds slips, `hookwright test` runs the tests below,
# and `hookwright trust` puts the change in force.
name: hello
description: Greets whoever sends custom.hello.

when:
  # `hookwright hooks events` lists the types. Your own start with `custom.`.
  type: custom.hello
  # Every filter must hold. For a deploy, you might write:
  #   type: gitPush
  #   branches: [main]
  #   patterns: ["src/**"]

then:
  type: runCommand
  # It runs in the workspace's folder and reads the event as JSON on standard input.
  command: echo
  # These are Jinja templates. No shell sees them, so event data stays data.
  args: ["Hello, {{ event.data.name | default('world') }}! This run is for event {{ event.id }}."]

# retry: {attempts: 3, backoff: 10s}
# concurrency: {limit: 1, policy: latest}
# timeout: 10m

tests:
  - event: {data: {name: Ada}}
    expect: {matches: true}
