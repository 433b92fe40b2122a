# Posts to a chat when the hook named `deploy` has failed its last attempt.
# First: hookwright gateways create team-chat --type slack --url https://hooks.slack.com/services/...
name: tell-the-team
when:
  type: run.failed
  match: {hook: "^deploy$"}
then:
  type: sendToGateway
  gateway: team-chat
  message: |
    {{ event.data.hook }} failed: {{ event.data.error }}
    {{ event.data.url }}
