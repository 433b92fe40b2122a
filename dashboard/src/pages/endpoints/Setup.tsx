import type { Schema } from "../../api/client";

export const PROVIDERS: Record<Schema["Provider"], string> = {
  github: "GitHub",
  gitlab: "GitLab",
  gitea: "Gitea or Forgejo",
  bitbucket: "Bitbucket",
  standard: "Standard Webhooks",
  hmac: "HMAC signature",
  token: "Shared token",
};

/** Words between backticks are the sender's own labels. */
function steps({ provider, proof }: Schema["Endpoint"]): string[] {
  const place = (header: string) =>
    proof?.query
      ? `the query parameter \`${proof.query}\``
      : proof?.field
        ? `the field \`${proof.field}\``
        : `the header \`${proof?.header ?? header}\``;
  switch (provider) {
    case "github":
      return [
        "In the repository, open `Settings`, `Webhooks`, `Add webhook`.",
        "Paste the URL into `Payload URL`, and the secret into `Secret`.",
        "Set `Content type` to `application/json`.",
        "Choose the events, such as pushes and pull requests, and save. GitHub sends a ping, which shows here.",
      ];
    case "gitlab":
      return [
        "In the project, open `Settings`, `Webhooks`, `Add new webhook`.",
        "Paste the URL into `URL`, and the secret into `Secret token`.",
        "Tick the triggers, such as `Push events` and `Merge request events`, and save.",
        "Choose `Test`, then `Push events`. The delivery shows here.",
      ];
    case "gitea":
      return [
        "In the repository, open `Settings`, `Webhooks`, `Add Webhook`, and choose Gitea or Forgejo.",
        "Paste the URL into `Target URL`, and the secret into `Secret`.",
        "Keep the method `POST` and the content type `application/json`, choose the events, and save.",
        "For a private address, add this host to `ALLOWED_HOST_LIST` under `[webhook]` in app.ini.",
      ];
    case "bitbucket":
      return [
        "In the repository, open `Repository settings`, `Webhooks`, and add one.",
        "Paste the URL into `URL`, and the secret into `Secret`.",
        "Choose the triggers, such as pushes and pull requests, and save.",
      ];
    case "standard":
      return [
        "Give the sender the URL and the secret.",
        "It must send the headers `webhook-id`, `webhook-timestamp` and `webhook-signature`.",
      ];
    case "hmac":
      return [
        "Give the sender the URL and the secret.",
        `It must sign the request’s body with HMAC-${(proof?.algorithm ?? "sha256").toUpperCase()}, and put the ${proof?.encoding ?? "hex"} digest in ${place("X-Signature")}.`,
      ];
    case "token":
      return [
        "Give the sender the URL and the secret.",
        `It must put the secret in ${place("X-Token")}. Use HTTPS, since the secret travels as it is.`,
      ];
  }
}

export function Setup({ endpoint }: { endpoint: Schema["Endpoint"] }) {
  return (
    <ol class="instructions">
      {steps(endpoint).map((step) => (
        <li key={step}>
          {step.split("`").map((part, index) => (index % 2 ? <strong key={index}>{part}</strong> : part))}
        </li>
      ))}
    </ol>
  );
}
