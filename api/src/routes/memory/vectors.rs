//! Vector collections.

use hookwright_model::api::memory::*;

use super::{Memory, Reads, Writes, whole};
use crate::routes::prelude::*;

pub fn routes(config: &mut ServiceConfig) {
    config.service(query_vectors).service(list_collections).service(store_vectors);
    config.service(delete_collection).service(list_vectors).service(get_vector);
    config.service(delete_vector);
}

/// Find the nearest vectors
///
/// The search is exact, by cosine. The best come first.
#[utoipa::path(
    tag = "memory",
    security(("token" = ["admin", "agent", "viewer"])),
    responses((status = 200, body = Page<VectorItem>), (status = 502)),
)]
#[post("/v1/memory/vectors/{collection}/query")]
async fn query_vectors(Memory(memory): Reads, collection: Path<String>, body: Json<VectorQuery>) -> Reply {
    whole(memory.query_vectors(&collection, body.0).await?)
}

/// List vector collections
#[utoipa::path(tag = "memory", responses((status = 200, body = Page<VectorCollection>)))]
#[get("/v1/memory/vectors")]
async fn list_collections(Memory(memory): Reads) -> Reply {
    whole(memory.collections().await?)
}

/// Store vectors, or texts to embed
///
/// All are stored or none. The first call fixes the collection's length and model.
#[utoipa::path(
    tag = "memory",
    security(("token" = ["admin", "agent"])),
    responses((status = 200, body = VectorsStored), (status = 502)),
)]
#[post("/v1/memory/vectors/{collection}")]
async fn store_vectors(Memory(memory): Writes, collection: Path<String>, body: Json<VectorsIn>) -> Reply {
    ok(memory.put_vectors(&collection, body.0).await?)
}

/// Delete a collection
#[utoipa::path(tag = "memory", security(("token" = ["admin", "agent"])), responses((status = 204)))]
#[delete("/v1/memory/vectors/{collection}")]
async fn delete_collection(Memory(memory): Writes, collection: Path<String>) -> Reply {
    memory.delete_collection(&collection).await?;
    no_content()
}

/// List a collection's items
#[utoipa::path(tag = "memory", params(Paging), responses((status = 200, body = Page<VectorItem>)))]
#[get("/v1/memory/vectors/{collection}/items")]
async fn list_vectors(Memory(memory): Reads, collection: Path<String>, paging: Query<Paging>) -> Reply {
    ok(memory.vector_items(&collection, paging.0.window()?).await?)
}

/// Get an item with its vector
#[utoipa::path(tag = "memory", responses((status = 200, body = VectorItem)))]
#[get("/v1/memory/vectors/{collection}/items/{id}")]
async fn get_vector(Memory(memory): Reads, path: Path<(String, String)>) -> Reply {
    ok(memory.vector_item(&path.0, &path.1).await?)
}

/// Delete an item
#[utoipa::path(tag = "memory", security(("token" = ["admin", "agent"])), responses((status = 204)))]
#[delete("/v1/memory/vectors/{collection}/items/{id}")]
async fn delete_vector(Memory(memory): Writes, path: Path<(String, String)>) -> Reply {
    memory.delete_vector(&path.0, &path.1).await?;
    no_content()
}
