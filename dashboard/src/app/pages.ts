// To add a page: write a component that takes the open `item`, and add a line here.

import {
  Activity,
  Blocks,
  Bot,
  Brain,
  FolderGit2,
  Gauge,
  KeyRound,
  Lock,
  type LucideIcon,
  Megaphone,
  MessagesSquare,
  MoonStar,
  Play,
  Radar,
  ShieldCheck,
  Webhook,
  Workflow,
  Zap,
} from "lucide-preact";
import type { ComponentType } from "preact";
import { PendingApprovals } from "../pages/approvals/pending";

export interface PageProps {
  /** What follows the page's name in the URL. Empty when nothing is open. */
  item: string;
}

export interface Page {
  path: string;
  title: string;
  group: string;
  icon: LucideIcon;
  /** Pressed after `g`. */
  key: string;
  /** Beside its name in the sidebar. */
  badge?: ComponentType;
  needs?: "isAdmin" | "isAdminOfAll";
  load: () => Promise<{ default: ComponentType<PageProps> }>;
}

// biome-ignore format: a table
export const PAGES: Page[] = [
  { path: "", title: "Overview", group: "Activity", icon: Gauge, key: "o", load: () => import("../pages/overview/Overview") },
  { path: "events", title: "Events", group: "Activity", icon: Activity, key: "e", load: () => import("../pages/events/Events") },
  { path: "runs", title: "Runs", group: "Activity", icon: Play, key: "r", load: () => import("../pages/runs/Runs") },
  { path: "sessions", title: "Sessions", group: "Activity", icon: MessagesSquare, key: "s", load: () => import("../pages/sessions/Sessions") },
  { path: "hooks", title: "Hooks", group: "Automation", icon: Zap, key: "h", load: () => import("../pages/hooks/Hooks") },
  { path: "approvals", title: "Approvals", group: "Automation", icon: ShieldCheck, key: "a", badge: PendingApprovals, load: () => import("../pages/approvals/Approvals") },
  { path: "blocks", title: "Blocks", group: "Automation", icon: Blocks, key: "b", load: () => import("../pages/blocks/Blocks") },
  { path: "agents", title: "Agents", group: "Automation", icon: Bot, key: "i", load: () => import("../pages/agents/Agents") },
  { path: "memory", title: "Memory", group: "Knowledge", icon: Brain, key: "m", load: () => import("../pages/memory/Memory") },
  { path: "pipelines", title: "Pipelines", group: "Knowledge", icon: Workflow, key: "p", load: () => import("../pages/pipelines/Pipelines") },
  { path: "upkeep", title: "Upkeep", group: "Knowledge", icon: MoonStar, key: "u", load: () => import("../pages/memory/Upkeep") },
  { path: "sources", title: "Sources", group: "Setup", icon: Radar, key: "f", load: () => import("../pages/sources/Sources") },
  { path: "endpoints", title: "Endpoints", group: "Setup", icon: Webhook, key: "n", load: () => import("../pages/endpoints/Endpoints") },
  { path: "gateways", title: "Gateways", group: "Setup", icon: Megaphone, key: "c", load: () => import("../pages/gateways/Gateways") },
  { path: "secrets", title: "Secrets", group: "Setup", icon: Lock, key: "x", needs: "isAdmin", load: () => import("../pages/access/Secrets") },
  { path: "tokens", title: "Tokens", group: "Setup", icon: KeyRound, key: "t", needs: "isAdminOfAll", load: () => import("../pages/access/Tokens") },
  { path: "workspaces", title: "Workspaces", group: "Setup", icon: FolderGit2, key: "w", load: () => import("../pages/access/Workspaces") },
];
