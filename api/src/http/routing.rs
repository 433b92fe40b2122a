//! One list of routes both serves and describes the API.

use actix_web::{Route, dev::HttpServiceFactory, web};
use utoipa::openapi::{Paths, RefOr, Schema};
use utoipa_actix_web::OpenApiFactory;

/// Takes only what its caller needs: the schemas are megabytes, and every HTTP worker goes through the list.
pub enum ServiceConfig<'a> {
    Serve(&'a mut web::ServiceConfig),
    Paths(&'a mut Paths),
    Schemas(&'a mut Vec<(String, RefOr<Schema>)>),
}

impl ServiceConfig<'_> {
    pub fn service(&mut self, route: impl HttpServiceFactory + OpenApiFactory + 'static) -> &mut Self {
        match self {
            Self::Serve(config) => _ = config.service(route),
            Self::Paths(paths) => paths.merge(route.paths()),
            Self::Schemas(schemas) => route.schemas(schemas),
        }
        self
    }

    /// A route that is left out of the OpenAPI document.
    pub fn route(&mut self, path: &str, route: Route) -> &mut Self {
        self.map(|config| config.route(path, route))
    }

    /// Anything else that is left out of it.
    pub fn map(&mut self, add: impl FnOnce(&mut web::ServiceConfig) -> &mut web::ServiceConfig) -> &mut Self {
        if let Self::Serve(config) = self {
            add(config);
        }
        self
    }

    pub fn configure(&mut self, routes: impl FnOnce(&mut Self)) -> &mut Self {
        routes(self);
        self
    }
}
