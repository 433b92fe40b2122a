//! Backups.

use bytes::BytesMut;
use tokio::io::AsyncReadExt;

use super::prelude::*;
use crate::http::streamed;

pub fn routes(config: &mut ServiceConfig) {
    config.service(create_backup);
}

/// Download a backup
///
/// The whole database at one moment, as an SQLite file. It opens only with the secret key, which it does not hold.
#[utoipa::path(tag = "system", responses((status = 200, content_type = "application/vnd.sqlite3")))]
#[post("/v1/backup")]
async fn create_backup(Admin(api): Admin) -> Reply {
    let file = tokio::fs::File::from_std(api.engine.backup(&api.caller).await?);
    let pieces = futures_util::stream::try_unfold(file, async |mut file| {
        let mut piece = BytesMut::with_capacity(256 << 10);
        let read = file.read_buf(&mut piece).await.map_err(Error::internal)?;
        Ok((read > 0).then(|| (piece.freeze(), file)))
    });
    streamed("application/vnd.sqlite3", pieces)
}
