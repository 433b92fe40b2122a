//! Key-value records, in named stores and namespaces.

use hookwright_model::{
    Result,
    api::{
        Page, Window,
        memory::{KvFilter, KvPlace, KvRecord},
    },
};
use serde_json::Value;

use crate::{
    Space,
    input::{check_filters, check_key, check_label, check_size, found},
};

fn check(place: &KvPlace, key: &str) -> Result<()> {
    check_label("/store", &place.store)?;
    check_label("/namespace", &place.namespace)?;
    check_key("/key", key)
}

fn check_filter(filter: &KvFilter) -> Result<()> {
    check_filters([("/store", &filter.store), ("/namespace", &filter.namespace), ("/prefix", &filter.prefix)])
}

impl Space {
    pub async fn record(&self, place: &KvPlace, key: &str) -> Result<KvRecord> {
        found(self.find_record(place, key).await?, "key", key)
    }

    pub(crate) async fn find_record(&self, place: &KvPlace, key: &str) -> Result<Option<KvRecord>> {
        check(place, key)?;
        self.read().record(place, key).await
    }

    /// The most recently written first.
    pub async fn records(&self, filter: &KvFilter, window: Window) -> Result<Page<KvRecord>> {
        check_filter(filter)?;
        self.read().records(filter, window).await
    }

    pub async fn put_record(&self, place: KvPlace, key: &str, value: Value) -> Result<KvRecord> {
        check(&place, key)?;
        check_size("/value", &value)?;
        let mut writer = self.write().await?;
        let KvPlace { store, namespace } = place;
        let record = KvRecord { store, namespace, key: key.into(), value, updated_at: writer.now() };
        writer.put_record(&record).await?;
        writer.commit().await.map(|()| record)
    }

    pub async fn delete_record(&self, place: &KvPlace, key: &str) -> Result<()> {
        check(place, key)?;
        let mut writer = self.write().await?;
        found(writer.delete_record(place, key).await?.then_some(()), "key", key)?;
        writer.commit().await
    }

    pub(crate) async fn delete_records(&self, filter: &KvFilter) -> Result<u64> {
        check_filter(filter)?;
        let mut writer = self.write().await?;
        let deleted = writer.delete_records(filter).await?;
        writer.commit().await.map(|()| deleted)
    }
}
