import { defineConfig } from "vite";

const server = process.env.HOOKWRIGHT_URL ?? "http://127.0.0.1:7733";

export default defineConfig({
  // Relative, so that the page also works under a reverse proxy's path.
  base: "./",
  build: {
    // The content security policy refuses `data:` addresses.
    assetsInlineLimit: 0,
    cssCodeSplit: false,
    license: { fileName: "assets/licenses.txt" },
    modulePreload: { polyfill: false },
    target: ["chrome123", "firefox128", "safari17.5"],
  },
  server: { proxy: { "^/(v1/|sign-in|hook.schema.json|openapi.json)": server } },
});
