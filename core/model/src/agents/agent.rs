//! The agents, and the points in their work at which they call a hook.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Event;

/// A coding agent whose hook protocol Hookwright speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[schema(as = CodingAgent)]
pub enum Agent {
    ClaudeCode,
    Codex,
    Gemini,
    Cursor,
}

/// A point in an agent's work, whatever the agent calls it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    SessionStart,
    SessionEnd,
    Prompt,
    PreTool,
    Permission,
    PostTool,
    ToolError,
    PreCompact,
    PostCompact,
    /// Cursor reports its answer apart from its stop.
    Answer,
    Stop,
    SubStart,
    SubStop,
}

use Moment::*;

type Names = &'static [(&'static str, Moment)];

const CLAUDE_CODE: Names = &[
    ("SessionStart", SessionStart),
    ("SessionEnd", SessionEnd),
    ("UserPromptSubmit", Prompt),
    ("PreToolUse", PreTool),
    ("PermissionRequest", Permission),
    ("PostToolUse", PostTool),
    ("PostToolUseFailure", ToolError),
    ("PreCompact", PreCompact),
    ("Stop", Stop),
    ("SubagentStart", SubStart),
    ("SubagentStop", SubStop),
];

const CODEX: Names = &[
    ("SessionStart", SessionStart),
    ("SessionEnd", SessionEnd),
    ("UserPromptSubmit", Prompt),
    ("PreToolUse", PreTool),
    ("PermissionRequest", Permission),
    ("PostToolUse", PostTool),
    ("PreCompact", PreCompact),
    ("PostCompact", PostCompact),
    ("Stop", Stop),
    ("SubagentStart", SubStart),
    ("SubagentStop", SubStop),
];

const GEMINI: Names = &[
    ("SessionStart", SessionStart),
    ("SessionEnd", SessionEnd),
    ("BeforeAgent", Prompt),
    ("BeforeTool", PreTool),
    ("Notification", Permission),
    ("AfterTool", PostTool),
    ("PreCompress", PreCompact),
    ("AfterAgent", Stop),
];

const CURSOR: Names = &[
    ("sessionStart", SessionStart),
    ("sessionEnd", SessionEnd),
    ("beforeSubmitPrompt", Prompt),
    ("preToolUse", PreTool),
    ("postToolUse", PostTool),
    ("postToolUseFailure", ToolError),
    ("preCompact", PreCompact),
    ("afterAgentResponse", Answer),
    ("stop", Stop),
    ("subagentStart", SubStart),
    ("subagentStop", SubStop),
];

/// Cursor raises one of these as well as `preToolUse`. They are understood, but registering them would judge a call twice.
const CURSOR_BY_TOOL: Names =
    &[("beforeShellExecution", PreTool), ("beforeMCPExecution", PreTool), ("beforeReadFile", PreTool)];

impl Agent {
    pub const ALL: [Self; 4] = [Self::ClaudeCode, Self::Codex, Self::Gemini, Self::Cursor];

    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Cursor => "cursor",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::Cursor => "Cursor",
        }
    }

    /// The `source` of this agent's events.
    pub fn source(self) -> String {
        format!("agent:{self}")
    }

    /// The points that `connect` registers.
    pub fn points(self) -> impl Iterator<Item = Point> {
        self.named(match self {
            Self::ClaudeCode => CLAUDE_CODE,
            Self::Codex => CODEX,
            Self::Gemini => GEMINI,
            Self::Cursor => CURSOR,
        })
    }

    /// The point that the agent calls `name`.
    pub fn point(self, name: &str) -> Option<Point> {
        // Cursor also runs the hooks that are registered for Claude Code.
        let others = if self == Self::Cursor { [CURSOR_BY_TOOL, CLAUDE_CODE] } else { [&[][..], &[]] };
        let others = others.into_iter().flat_map(|names| self.named(names));
        self.points().chain(others).find(|point| point.name == name)
    }

    fn named(self, names: Names) -> impl Iterator<Item = Point> {
        names.iter().map(move |&(name, moment)| Point { agent: self, name, moment })
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Agent {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name.to_ascii_lowercase().replace(['-', '_', ' '], "").as_str() {
            "claudecode" | "claude" => Ok(Self::ClaudeCode),
            "codex" | "codexcli" => Ok(Self::Codex),
            "gemini" | "geminicli" => Ok(Self::Gemini),
            "cursor" | "cursoragent" => Ok(Self::Cursor),
            _ => Err(format!("`{name}` is not a known agent; use claude-code, codex, gemini or cursor")),
        }
    }
}

impl Moment {
    /// The type of the event that stands for this moment.
    pub fn kind(self) -> &'static str {
        match self {
            SessionStart => "session.post_create",
            SessionEnd => "session.post_stop",
            Prompt => "input.pre_submit",
            PreTool => "tool.pre_call",
            Permission => "permission.request",
            PostTool => "tool.post_call",
            ToolError => "tool.post_error",
            PreCompact => "context.pre_compact",
            PostCompact => "context.post_compact",
            Answer => "session.message_persisted",
            SubStart => "turn.start",
            Stop | SubStop => "turn.end",
        }
    }
}

/// One moment of one agent. It decides which answers can be given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Point {
    pub agent: Agent,
    /// The agent's own name for it.
    pub name: &'static str,
    pub moment: Moment,
}

impl Point {
    /// Where an event was raised, if an adapter raised it.
    pub fn of(event: &Event) -> Option<Self> {
        let agent: Agent = event.source.strip_prefix("agent:")?.parse().ok()?;
        agent.point(event.text("hook_event_name")?)
    }

    pub(super) fn can_deny(self) -> bool {
        match self.moment {
            Prompt | PreTool | Stop | SubStop => true,
            Permission => self.agent != Agent::Gemini,
            PostTool => self.agent != Agent::Cursor,
            PreCompact => matches!(self.agent, Agent::ClaudeCode | Agent::Codex),
            SubStart => self.agent == Agent::Cursor,
            SessionStart | SessionEnd | ToolError | PostCompact | Answer => false,
        }
    }

    /// Gemini CLI has an undocumented `ask`, but without a terminal nobody can answer it, and its hooks cannot tell.
    pub(super) fn can_ask(self) -> bool {
        self.moment == Permission
            || (self.moment == PreTool && self.agent == Agent::ClaudeCode)
            || matches!(self.name, "beforeShellExecution" | "beforeMCPExecution")
    }

    pub(super) fn can_allow(self) -> bool {
        match self.moment {
            PreTool => matches!(self.agent, Agent::ClaudeCode | Agent::Cursor),
            Permission => self.can_deny(),
            _ => false,
        }
    }

    pub(super) fn can_rewrite_input(self) -> bool {
        self.moment == PreTool && CURSOR_BY_TOOL.iter().all(|(name, _)| *name != self.name)
    }

    pub(super) fn can_add_context(self) -> bool {
        match self.moment {
            SessionStart | PostTool => true,
            Prompt | ToolError => self.agent != Agent::Cursor,
            PreTool | SubStart => matches!(self.agent, Agent::ClaudeCode | Agent::Codex),
            _ => false,
        }
    }
}
