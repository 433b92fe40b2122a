import { useQuery } from "@tanstack/preact-query";
import { answer, api, type Schema, workspace } from "../../api/client";
import { useGet } from "../../api/queries";

async function allHooks({ signal }: { signal: AbortSignal }) {
  const items: Schema["StoredHook"][] = [];
  let after: string | undefined;
  do {
    const page = await answer(api.GET("/v1/hooks", { params: { query: { limit: 1000, after } }, signal }));
    items.push(...page.items);
    after = page.next ?? undefined;
  } while (after);
  return { items: items.sort((a, b) => a.order - b.order) };
}

/** Every hook of the workspace, in the order that they run. */
export const useHooks = () => useQuery({ queryKey: [workspace.value, "hooks"], queryFn: allHooks, staleTime: 2000 });

export const useFiles = () => useGet("/v1/files", undefined, { pace: "slow" });
