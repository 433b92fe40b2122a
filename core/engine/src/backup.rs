//! Backups, and moving a database.

use std::path::Path;

use hookwright_model::{Error, Result};

use crate::{
    Caller, Engine,
    data_folder::{file_error, make_private_folder},
    open::location,
};

impl Engine {
    /// The whole database at one moment, as an SQLite file that has no name left on disk.
    pub async fn backup(&self, caller: &Caller) -> Result<std::fs::File> {
        caller.admin_of_all()?;
        let (store, data) = (self.store.clone(), self.settings.data_dir.clone());
        let copying = self.runtime.spawn(async move {
            let folder =
                tempfile::TempDir::with_prefix_in("backup-", &data).map_err(|error| file_error(&data, error))?;
            let path = folder.path().join("backup.db");
            store.back_up(&path).await?;
            std::fs::File::open(&path).map_err(|error| file_error(&path, error))
        });
        copying.await.map_err(Error::internal)?
    }
}

/// Copies a database into an empty one, and gives the number of rows. No URL means SQLite in the data folder.
pub async fn copy(from: Option<&str>, to: Option<&str>, data_dir: &Path) -> Result<u64> {
    if to.is_none() {
        make_private_folder(data_dir)?;
    }
    hookwright_store::copy(&location(from, data_dir)?, &location(to, data_dir)?).await
}
