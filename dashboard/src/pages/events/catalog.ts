import { useGet } from "../../api/queries";

export const useCatalog = () => useGet("/v1/catalog", undefined, { pace: "still" }).data?.items ?? [];

/** Every event type, and every family such as `tool.*`. */
export function useTypeNames() {
  const types = useCatalog().map(({ type }) => type);
  return [...new Set(types.flatMap((type) => [type.replace(/\..*/, ".*"), type]))];
}
