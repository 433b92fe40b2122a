//! Notes, and the controller's decisions about them.

use hookwright_model::api::memory::*;

use super::{Memory, Reads, Writes};
use crate::routes::prelude::*;

pub fn routes(config: &mut ServiceConfig) {
    config.service(list_notes).service(propose_note).service(get_note);
    config.service(update_note).service(delete_note).service(list_note_decisions);
    config.service(get_note_decision).service(revert_note_decision).service(export_notes);
    config.service(import_note);
}

/// List or search notes
///
/// With `q`, this is ranked full-text recall, which needs no embedding model.
#[utoipa::path(tag = "memory", params(NoteFilter, Paging), responses((status = 200, body = Page<Note>)))]
#[get("/v1/memory/notes")]
async fn list_notes(Memory(memory): Reads, filter: Query<NoteFilter>, paging: Query<Paging>) -> Reply {
    ok(memory.notes(&filter.0, paging.0.window()?).await?)
}

/// Propose a note
///
/// The controller adds it (201), or updates a note or finds that nothing is new (200). A rejection is a 422.
#[utoipa::path(
    tag = "memory",
    security(("token" = ["admin", "agent"])),
    responses((status = 200, body = NoteDecision), (status = 201, body = NoteDecision)),
)]
#[post("/v1/memory/notes")]
async fn propose_note(Memory(memory): Writes, body: Json<NoteIn>) -> Reply {
    let decision = memory.save_note(body.0).await?;
    if decision.op == NoteOp::Add { created(decision) } else { ok(decision) }
}

/// Get a note by its id or name
#[utoipa::path(tag = "memory", responses((status = 200, body = Note)))]
#[get("/v1/memory/notes/{id}")]
async fn get_note(Memory(memory): Reads, id: Path<String>) -> Reply {
    ok(memory.note(&id).await?)
}

/// Change a note
///
/// Fields that are left out keep their values.
#[utoipa::path(
    tag = "memory",
    security(("token" = ["admin", "agent"])),
    responses((status = 200, body = NoteDecision)),
)]
#[put("/v1/memory/notes/{id}")]
async fn update_note(Memory(memory): Writes, id: Path<String>, body: Json<NoteIn>) -> Reply {
    ok(memory.update_note(&id, body.0).await?)
}

/// Delete a note
#[utoipa::path(
    tag = "memory",
    security(("token" = ["admin", "agent"])),
    responses((status = 200, body = NoteDecision)),
)]
#[delete("/v1/memory/notes/{id}")]
async fn delete_note(Memory(memory): Writes, id: Path<String>) -> Reply {
    ok(memory.delete_note(&id).await?)
}

/// List decisions about notes
#[utoipa::path(tag = "memory", params(DecisionFilter, Paging), responses((status = 200, body = Page<NoteDecision>)))]
#[get("/v1/memory/decisions")]
async fn list_note_decisions(Memory(memory): Reads, filter: Query<DecisionFilter>, paging: Query<Paging>) -> Reply {
    ok(memory.decisions(filter.0, paging.0.window()?).await?)
}

/// Get a decision
#[utoipa::path(tag = "memory", responses((status = 200, body = NoteDecision)))]
#[get("/v1/memory/decisions/{id}")]
async fn get_note_decision(Memory(memory): Reads, id: Path<String>) -> Reply {
    ok(memory.decision(&id).await?)
}

/// Revert a decision
///
/// The note must still be as that decision left it.
#[utoipa::path(
    tag = "memory",
    security(("token" = ["admin", "agent"])),
    responses((status = 200, body = NoteDecision), (status = 409)),
)]
#[post("/v1/memory/decisions/{id}/revert")]
async fn revert_note_decision(Memory(memory): Writes, id: Path<String>) -> Reply {
    ok(memory.revert(&id).await?)
}

/// List notes as markdown files
#[utoipa::path(tag = "memory", params(Paging), responses((status = 200, body = Page<NoteFile>)))]
#[get("/v1/memory/export")]
async fn export_notes(Memory(memory): Reads, paging: Query<Paging>) -> Reply {
    ok(memory.export_notes(paging.0.window()?).await?)
}

/// Propose a markdown file as a note
///
/// Its path names the note. The reply is the decision, a rejection too.
#[utoipa::path(
    tag = "memory",
    security(("token" = ["admin", "agent"])),
    responses((status = 200, body = NoteDecision)),
)]
#[post("/v1/memory/import")]
async fn import_note(Memory(memory): Writes, body: Json<NoteFile>) -> Reply {
    ok(memory.import_note(&body.0).await?)
}
