//! What every route shares: the server, extractors, replies and the OpenAPI document. The routes are in `routes/`.

mod auth;
mod body;
mod decode;
mod observe;
pub mod openapi;
mod reply;
mod routing;

use std::{net::TcpListener, time::Duration};

use actix_web::{App, HttpServer, dev::ServerHandle, web};
pub use auth::{Admin, Api, bearer, workspace};
pub use body::{Body, Json};
pub use decode::{Query, from_value};
use hookwright_engine::Engine;
use hookwright_model::{Error, Result};
pub use observe::register_metrics;
pub use reply::{Failure, Reply, accepted, created, no_content, ok, streamed};
pub use routing::ServiceConfig;

use crate::routes;

/// Which routes an address has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Surface {
    Everything,
    Webhooks,
}

/// Serves on the listener until the handle stops it.
pub fn start(engine: &Engine, listener: TcpListener, surface: Surface) -> Result<ServerHandle> {
    let engine = engine.clone();
    let list = if surface == Surface::Everything { routes::everything } else { routes::webhooks_only };
    let app = move || {
        App::new()
            .configure(|config| list(&mut ServiceConfig::Serve(config)))
            .app_data(web::ThinData(engine.clone()))
            .default_service(web::to(move |request, payload| routes::unmatched(request, payload, surface)))
            .wrap_fn(observe::request)
    };
    let server = HttpServer::new(app)
        .disable_signals()
        .tcp_nodelay(true)
        // Longer than proxies keep an idle connection, so that they are the ones to close it.
        .keep_alive(Duration::from_secs(75))
        .client_request_timeout(body::LONGEST_PAUSE)
        // How long the rest of a refused body is read and dropped, so that its sender gets to see the refusal.
        .client_disconnect_timeout(Duration::from_secs(5))
        .shutdown_timeout(3)
        .listen(listener)
        .map_err(Error::internal)?
        .run();
    let handle = server.handle();
    tokio::spawn(server);
    Ok(handle)
}

/// The engine, for a route that needs no token.
pub fn engine(request: &actix_web::HttpRequest) -> &Engine {
    &request.app_data::<web::ThinData<Engine>>().expect("every app holds the engine").0
}
