import { LogOut, Settings2 } from "lucide-preact";
import { token } from "../api/client";
import { connected } from "../api/live";
import { useMe } from "../api/me";
import { theme, timeStyle } from "../lib/preferences";
import { Button, DialogButton } from "../ui/Button";
import { Segments } from "../ui/Filters";
import { Facts } from "../ui/Layout";
import { SHORTCUTS } from "./shortcuts";

export function Account() {
  const me = useMe();
  // A viewer's token may be owned by "admin", which would read as its role.
  const who = me.isAdmin ? me.owner : me.name;
  return (
    <div class="account">
      <span
        class={connected.value ? "dot good" : "dot bad"}
        role="img"
        aria-label={connected.value ? "Connected" : "Disconnected"}
      />
      <span class="grow cut">
        {who} {who !== me.role && <span class="muted">· {me.role}</span>}
      </span>
      <DialogButton label="Preferences" icon={Settings2} kind="icon">
        {() => <Preferences />}
      </DialogButton>
      <Button
        label="Sign out"
        icon={LogOut}
        kind="icon"
        onClick={() => {
          token.value = "";
        }}
      />
    </div>
  );
}

function Preferences() {
  const me = useMe();
  return (
    <div class="stack">
      <Facts
        facts={{
          Theme: (
            <Segments
              label="Theme"
              value={theme.value}
              choices={{ system: "System", light: "Light", dark: "Dark" }}
              onChange={(value) => {
                theme.value = value;
              }}
            />
          ),
          Times: (
            <Segments
              label="Times"
              value={timeStyle.value}
              choices={{ relative: "Relative", local: "Local", utc: "UTC" }}
              onChange={(value) => {
                timeStyle.value = value;
              }}
            />
          ),
        }}
      />
      <h3>Keyboard</h3>
      <Facts facts={SHORTCUTS} />
      <p class="muted">
        Hookwright {me.version} on {me.database} · <a href="docs">API reference</a> ·{" "}
        <a href="assets/licenses.txt">Licences</a>
      </p>
    </div>
  );
}
