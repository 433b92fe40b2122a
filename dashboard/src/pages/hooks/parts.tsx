import { api, type Schema } from "../../api/client";
import { useMe } from "../../api/me";
import { compact } from "../../lib/format";
import { link, NEW } from "../../lib/route";
import { LinkButton, Switch } from "../../ui/Button";
import { Tag, toneOf } from "../../ui/Values";

type Hook = Schema["StoredHook"];

export const typesOf = (hook: Hook) => [hook.when.type].flat().join(", ");

/** A global hook belongs to every workspace, so a token that is limited to some cannot change it. */
export function useCanChange(hook?: Hook) {
  const me = useMe();
  return hook?.workspace === "*" ? me.isAdminOfAll : me.isAdmin;
}

export function HookSwitch({ hook }: { hook: Hook }) {
  const params = { path: { name: hook.name }, query: { workspace: hook.workspace } };
  if (!useCanChange(hook)) return <Tag>{hook.enabled ? "on" : "off"}</Tag>;
  return (
    <Switch
      label={`${hook.name} is on`}
      on={hook.enabled}
      change={(on) => api.POST(on ? "/v1/hooks/{name}/enable" : "/v1/hooks/{name}/disable", { params })}
    />
  );
}

export function Health({ health }: { health: Schema["Health"] }) {
  const counts = (["failed", "denied", "succeeded"] as const).filter((outcome) => health[outcome] > 0);
  if (!counts.length) return <span class="muted">Did not fire</span>;
  return (
    <>
      {counts.map((outcome) => (
        <span key={outcome} class={`badge ${outcome === "denied" ? "plain" : toneOf(outcome)}`}>
          {compact(health[outcome])} {outcome === "succeeded" ? "ok" : outcome}
        </span>
      ))}
    </>
  );
}

/** For an empty page that a hook would fill. */
export function FromTemplate({ name }: { name: string }) {
  return useMe().isAdmin ? <LinkButton label="Add that hook" href={link("hooks", NEW, { template: name })} /> : null;
}
