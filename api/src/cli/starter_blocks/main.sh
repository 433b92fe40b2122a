#!/bin/sh
# Standard input has {params, event}; read it with, say, `jq -r .params.who`.
# Print the result as JSON. Standard error is the run's output.
echo "called for $HOOKWRIGHT_EVENT_TYPE" >&2
echo '{"greeting": "Hello"}'
