import { Send } from "lucide-preact";
import { useMe } from "../../api/me";
import { link, NEW } from "../../lib/route";
import { ActionButton, LinkButton } from "../../ui/Button";
import { Code } from "../../ui/Code";
import { Empty } from "../../ui/States";
import { sendAndOpen } from "../events/SendEvent";
import { sampleOf } from "../events/sample";
import { useHooks } from "../hooks/useHooks";

/** Walks a new install to its first event. */
export function FirstSteps() {
  const hasHook = useHooks().data?.items.some(({ source }) => source !== "native");
  const { type, data } = sampleOf("tool.pre_call");
  if (!useMe().isAdmin) {
    return (
      <div class="card">
        <Empty title="No events yet">Charts appear here once this workspace has had its first event.</Empty>
      </div>
    );
  }
  return (
    <section class="card first-steps stack">
      <div>
        <h2>Get to your first event</h2>
        <p class="muted">Events come in, hooks match them, and everything they do is recorded here.</p>
      </div>
      <ol class="steps">
        <li class={hasHook ? "good" : "info"}>
          <h3>1. Add a hook{hasHook && " (done)"}</h3>
          <p class="muted">Start with a guard that stops a coding agent from force pushing.</p>
          <div class="row">
            <LinkButton
              label="Add the guard"
              kind={hasHook ? undefined : "primary"}
              href={link("hooks", NEW, { template: "no-force-push" })}
            />
          </div>
        </li>
        <li class={hasHook ? "info" : undefined}>
          <h3>2. Send an event</h3>
          <p class="muted">
            The sample says that an agent wants to run <code>git push --force</code>. The command is not run.
          </p>
          <div class="row">
            <ActionButton
              label="Send a sample event"
              icon={Send}
              kind={hasHook ? "primary" : undefined}
              action={() => sendAndOpen(type, data)}
            />
          </div>
        </li>
        <li>
          <h3>3. Connect the real thing</h3>
          <p class="muted">
            For a git host, <a href={link("endpoints")}>add an endpoint</a>. For a coding agent, run this in your
            project:
          </p>
          <Code text="hookwright connect claude-code" />
        </li>
      </ol>
    </section>
  );
}
