//! Vector collections. The first write fixes a collection's length and model.

mod index;
mod search;

use hookwright_model::{
    Error, Result,
    api::{
        Page, Window,
        memory::{VectorCollection, VectorIn, VectorItem, VectorsIn, VectorsStored},
    },
};
use hookwright_store::memory::{Collection, NewVector};
use index::MOST_DIMENSIONS;
pub use search::Indexes;

use crate::{
    Space,
    input::{check_batch, check_key, check_label, check_size, digest, found, keep_last},
};

fn check_vector(pointer: &str, vector: &[f32], dimensions: usize) -> Result<()> {
    let count = vector.len();
    let fault = if !(1..=MOST_DIMENSIONS).contains(&count) {
        format!("this vector has {count} numbers; use 1 to {MOST_DIMENSIONS}")
    } else if count != dimensions {
        format!("this vector has {count} numbers, but the collection's have {dimensions}")
    } else if !vector.iter().all(|number| number.is_finite()) {
        "every number must fit in a 32-bit float".into()
    } else if vector.iter().all(|number| *number == 0.0) {
        "a vector of zeros has no direction to compare".into()
    } else {
        return Ok(());
    };
    Err(Error::invalid(pointer, fault))
}

/// Vectors of different models cannot be compared, even when they have the same length.
fn check_model(collection: &VectorCollection, pointer: &str, model: &str) -> Result<()> {
    if collection.model.as_deref() == Some(model) {
        return Ok(());
    }
    let held = collection.model.as_ref().map_or_else(|| "an unnamed model".into(), |model| format!("`{model}`"));
    let advice = "send vectors of that model, or use another collection";
    Err(Error::invalid(pointer, format!("`{}` holds vectors of {held}, not of `{model}`; {advice}", collection.name)))
}

impl Space {
    pub async fn collections(&self) -> Result<Vec<VectorCollection>> {
        Ok(self.read().collections(None).await?.into_iter().map(|collection| collection.about).collect())
    }

    async fn collection(&self, name: &str) -> Result<Collection> {
        check_label("/collection", name)?;
        found(self.read().collections(Some(name)).await?.pop(), "collection", name)
    }

    pub async fn vector_items(&self, name: &str, window: Window) -> Result<Page<VectorItem>> {
        self.read().vector_items(self.collection(name).await?.id, window).await
    }

    pub async fn vector_item(&self, name: &str, id: &str) -> Result<VectorItem> {
        check_key("/id", id)?;
        let row = found(self.read().vector(self.collection(name).await?.id, id).await?, "vector", id)?;
        let item = row.item()?;
        Ok(VectorItem { vector: Some(row.vector), ..item })
    }

    /// Stores all of the items or none, embedding those that have no vector.
    pub async fn put_vectors(&self, name: &str, input: VectorsIn) -> Result<VectorsStored> {
        self.check_writer()?;
        check_label("/collection", name)?;
        let VectorsIn { items, mut model } = input;
        model.iter().try_for_each(|model| check_label("/model", model))?;
        if items.iter().any(|item| item.vector.is_none()) {
            let own = self.memory.embedder.model();
            if let Some(other) = model.replace(own.into()).filter(|other| other != own) {
                return Err(Error::invalid(
                    "/model",
                    format!("this server embeds with `{own}`; send each item's `{other}` vector"),
                ));
            }
        }
        let fits = |about: &VectorCollection| model.iter().try_for_each(|model| check_model(about, "/model", model));
        self.read().collections(Some(name)).await?.iter().try_for_each(|collection| fits(&collection.about))?;
        let mut vectors = self.complete(items).await?;
        let first = vectors.first().ok_or_else(|| Error::invalid("/items", "give at least one item"))?;
        let new =
            VectorCollection { name: name.into(), model: model.clone(), dimensions: first.vector.len(), count: 0 };

        let mut writer = self.write().await?;
        let known = writer.read().collections(Some(name)).await?.pop();
        let mut collection = known.unwrap_or_else(|| writer.new_collection(new));
        fits(&collection.about)?;
        for (at, new) in vectors.iter().enumerate() {
            check_vector(&format!("/items/{at}/vector"), &new.vector, collection.about.dimensions)?;
        }
        let ids = vectors.iter().map(|new| new.item.id.clone()).collect();
        keep_last(&mut vectors, |new| &new.item.id);
        writer.put_vectors(&mut collection, &vectors).await?;
        writer.commit().await.map(|()| VectorsStored { ids, collection: collection.about })
    }

    /// Checks the items, and gives each its id and its vector.
    async fn complete(&self, items: Vec<VectorIn>) -> Result<Vec<NewVector>> {
        check_batch("/items", items.len())?;
        let mut texts = Vec::new();
        for (at, item) in items.iter().enumerate() {
            item.id.iter().try_for_each(|id| check_key(&format!("/items/{at}/id"), id))?;
            check_size(&format!("/items/{at}"), &(&item.text, &item.metadata))?;
            if item.vector.is_none() {
                let text = item.text.as_deref().filter(|text| !text.trim().is_empty());
                texts.push(text.ok_or_else(|| Error::invalid(format!("/items/{at}"), "give `text` or `vector`"))?);
            }
        }
        let (mut embedded, updated_at) = (self.embed(&texts).await?.into_iter(), hookwright_store::now());
        let vectors = items.into_iter().map(|VectorIn { id, text, vector, metadata }| {
            let vector = vector.or_else(|| embedded.next()).unwrap_or_default();
            let bytes = || vector.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>();
            let id = id.unwrap_or_else(|| text.as_ref().map_or_else(|| digest(bytes()), digest));
            NewVector { item: VectorItem { id, text, metadata, updated_at, score: None, vector: None }, vector }
        });
        Ok(vectors.collect())
    }

    pub async fn delete_vector(&self, name: &str, id: &str) -> Result<()> {
        check_key("/id", id)?;
        found((self.delete_vectors(name, &[id]).await? > 0).then_some(()), "vector", id)
    }

    pub(crate) async fn delete_vectors(&self, name: &str, ids: &[&str]) -> Result<u64> {
        check_label("/collection", name)?;
        let mut writer = self.write().await?;
        let mut collection = found(writer.read().collections(Some(name)).await?.pop(), "collection", name)?;
        let removed = writer.delete_vectors(&mut collection, ids).await?;
        writer.commit().await.map(|()| removed)
    }

    pub async fn delete_collection(&self, name: &str) -> Result<()> {
        let id = self.collection(name).await?.id;
        let mut writer = self.write().await?;
        writer.delete_collection(id).await?;
        self.memory.indexes.forget(id);
        writer.commit().await
    }
}
