import { keepPreviousData, QueryClient, type UseQueryResult, useQuery } from "@tanstack/preact-query";
import { parseExact } from "../lib/json";
import { param } from "../lib/route";
import { answer, api, token, workspace } from "./client";
import type { paths } from "./schema";

// `live.ts` decides when to fetch again. The server is usually local, so the browser being offline means nothing.
export const queries = new QueryClient({
  defaultOptions: {
    queries: { retry: false, networkMode: "always", gcTime: 0, refetchOnWindowFocus: false, refetchOnMount: "always" },
  },
});

token.subscribe(() => queries.clear());

export const refresh = () => queries.invalidateQueries();

type Readable = { [P in keyof paths]: paths[P] extends { get: object } ? P : never }[keyof paths];
type Get<P extends Readable> = paths[P]["get"];
type Body<P extends Readable> =
  Get<P> extends { responses: { 200: { content: { "application/json": infer T } } } } ? T : never;
type Query<P extends Readable> = NonNullable<Get<P>["parameters"]["query"]>;

const STALE_AFTER = { live: 0, slow: 3000, rare: 30_000, still: "static" } as const;

interface Options {
  /** How closely it follows the server. */
  pace?: keyof typeof STALE_AFTER;
  enabled?: boolean;
  /** Keeps the last answer on the screen while one for new parameters loads. */
  keep?: boolean;
}

/** Reads a route of the API, and keeps it current while it is on the screen. */
export function useGet<P extends Readable>(
  path: P,
  params?: Get<P>["parameters"],
  { pace = "live", enabled, keep }: Options = {},
) {
  return useQuery({
    queryKey: [workspace.value, path, params],
    queryFn: ({ signal }) =>
      answer<string>(api.GET(path as never, { params, signal, parseAs: "text" } as never)).then(parseExact),
    staleTime: STALE_AFTER[pace],
    enabled,
    placeholderData: keep ? keepPreviousData : undefined,
  }) as UseQueryResult<Body<P>>;
}

/** Puts what a change answered on the screen at once. */
export function remember<P extends Readable>(path: P, params: Get<P>["parameters"], body: Body<P>) {
  queries.setQueryData<unknown>([workspace.value, path, params], body);
}

/** The page of a list that the URL names. Only one page is ever held, however long the history is. */
export function usePage<P extends Readable>(path: P, filters?: Query<P>, options?: Options) {
  const query = { ...filters, limit: 50, after: param("after") };
  return useGet(path, { query } as never, { keep: true, ...options });
}

/** As much of a list as the API gives at once. */
export const ALL = { query: { limit: 1000 } };
