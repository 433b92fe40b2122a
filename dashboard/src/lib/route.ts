// The URL is the view: `#/page/item?filter=value`. It lives in the fragment, because the server's other paths belong
// to webhooks.

import { computed, signal } from "@preact/signals";

/** An empty value leaves the parameter out. */
export type Params = Record<string, string | null | undefined>;

const fragment = signal(location.hash);
addEventListener("hashchange", () => {
  fragment.value = location.hash;
});

export const route = computed(() => {
  const [, page = "", item = "", query = ""] = /^#\/([^/?]*)\/?([^?]*)\??(.*)$/.exec(fragment.value) ?? [];
  return {
    page,
    item: decode(item),
    params: Object.fromEntries(new URLSearchParams(query)) as Partial<Record<string, string>>,
  };
});

/** The code of a sign-in link. */
export const signInCode = computed(() => new URLSearchParams(fragment.value.slice(1)).get("code"));

function decode(text: string) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export const param = (name: string) => route.value.params[name];

/** The address of a page, or of one item on it, in the current workspace. */
export function link(page: string, item = "", params: Params = {}) {
  const entries = Object.entries({ workspace: param("workspace"), ...params });
  const query = new URLSearchParams(entries.filter((entry): entry is [string, string] => Boolean(entry[1]))).toString();
  return `#/${page}${item && `/${encodeURIComponent(item)}`}${query && `?${query}`}`;
}

/** The current view with some parameters changed, or another item open. */
export function here(params: Params, item = route.value.item) {
  return link(route.value.page, item, { ...route.value.params, ...params });
}

export function go(address: string, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", address);
  fragment.value = location.hash;
}

/** Changes filters, which also goes back to the first page of the list. */
export const filter = (params: Params) => go(here({ ...params, after: null }));

/** Stands for an item that is not saved yet. No name can start with a dash. */
export const NEW = "-new";
