//! Keeps history within its limits.

use std::time::Duration;

use hookwright_model::Result;

use crate::Engine;

pub async fn prune_forever(engine: Engine) {
    let pause = (engine.settings.limits.history_age.0 / 4).clamp(Duration::from_secs(1), Duration::from_secs(60));
    loop {
        if let Err(error) = prune(&engine).await {
            tracing::warn!(%error, "cannot prune history");
        }
        tokio::time::sleep(pause).await;
    }
}

async fn prune(engine: &Engine) -> Result<()> {
    let limits = &engine.settings.limits;
    let (cutoff, bytes) =
        (hookwright_store::now() - limits.history_age.0, limits.history_bytes.try_into().unwrap_or(i64::MAX));
    let (mut next, mut events) = (Some(0), 0);
    while let Some(after) = next {
        let step = engine.store.prune(after, cutoff, bytes).await?;
        (next, events) = (step.next, events + step.events);
    }
    if events > 0 {
        tracing::info!(events, "pruned history");
    }
    Ok(())
}
