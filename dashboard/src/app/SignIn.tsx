import { useEffect, useState } from "preact/hooks";
import { answer, api, token } from "../api/client";
import { go, signInCode } from "../lib/route";
import { Field, Form } from "../ui/Form";
import { Sentence } from "../ui/Sentence";
import { Notice } from "../ui/States";
import logo from "./logo.svg";

async function signInWithToken(typed: string) {
  const candidate = typed.trim();
  if (!/^[ -~]+$/.test(candidate)) throw new Error("That is not a token: it has characters that tokens never have.");
  await api.GET("/v1/me", {
    params: { query: { workspace: undefined } },
    headers: { Authorization: `Bearer ${candidate}` },
  });
  token.value = candidate;
}

export function SignIn({ notice }: { notice?: string }) {
  const [linkError, setLinkError] = useState<string>();
  const code = signInCode.value;
  const warning = notice ?? linkError;

  useEffect(() => {
    document.title = "Sign in · Hookwright";
    if (!code) return;
    answer(api.POST("/sign-in", { body: { code } }))
      .then((made) => {
        token.value = made.token ?? "";
      })
      .catch((error) => setLinkError(error.message))
      .finally(() => go("#/", { replace: true }));
  }, [code]);

  return (
    <main class="sign-in">
      <div class="card padded stack">
        <img src={logo} alt="" width="40" height="40" />
        <h1>Sign in to Hookwright</h1>
        {code ? (
          <p role="status">Signing in…</p>
        ) : (
          <>
            {warning && (
              <Notice tone="warn">
                <Sentence text={warning} />
              </Notice>
            )}
            <Form submit="Sign in" action={(values) => signInWithToken(values.token ?? "")}>
              <Field label="Token" name="token" type="password" placeholder="hw_…" required autofocus />
            </Form>
            <p class="muted">
              No token at hand? Run <code>hookwright open</code> on the server’s machine for a one-time link.
            </p>
          </>
        )}
      </div>
    </main>
  );
}
