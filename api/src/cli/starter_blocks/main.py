#!/usr/bin/env python3
"""Reads {params, event} on standard input and prints its result. Standard error is the run's output."""
import json
import sys

call = json.load(sys.stdin)
print("called for", call["event"]["type"], file=sys.stderr)
json.dump({"greeting": f"Hello, {call['params']['who']}"}, sys.stdout)
