import { useQuery } from "@tanstack/preact-query";
import { useEffect } from "preact/hooks";
import { answer, api, token, workspace } from "../api/client";
import { Me } from "../api/me";
import { go, here, signInCode } from "../lib/route";
import { Loaded } from "../ui/States";
import { Toasts } from "../ui/Toasts";
import { Shell } from "./Shell";
import { SignIn } from "./SignIn";

export function App() {
  return (
    <>
      {token.value && !signInCode.value ? <SignedIn key={token.value} /> : <SignIn />}
      <Toasts />
    </>
  );
}

async function identify() {
  // These must work when the URL names a workspace that is gone.
  const query = { workspace: undefined };
  const me = await answer(api.GET("/v1/me", { params: { query } }));
  if (me.role === "sender") return { me, workspaces: [] };
  const { items } = await answer(api.GET("/v1/workspaces", { params: { query: { ...query, limit: 1000 } } }));
  return { me, workspaces: items.toSorted((a, b) => a.name.localeCompare(b.name)) };
}

function SignedIn() {
  const session = useQuery({ queryKey: ["session"], queryFn: identify, staleTime: 30_000 });
  const workspaces = session.data?.workspaces ?? [];
  // A token that is limited to other workspaces cannot use the default one.
  const detour = workspace.value || workspaces.some((one) => one.default) ? undefined : workspaces[0]?.name;
  useEffect(() => {
    if (detour) go(here({ workspace: detour }), { replace: true });
  }, [detour]);

  return (
    <Loaded query={session}>
      {({ me }) =>
        me.role === "sender" ? (
          <SignIn notice="That token can only send events. Sign in with an admin or viewer token." />
        ) : (
          !detour && (
            <Me.Provider value={me}>
              <Shell workspaces={workspaces} />
            </Me.Provider>
          )
        )
      }
    </Loaded>
  );
}
