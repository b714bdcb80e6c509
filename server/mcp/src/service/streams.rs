//! REST requests whose body is a file, and so is never whole in memory.

use std::fs::File;

use reqwest::{Body, Method, Response};

use super::Api;
use super::reply::{RestRequest, explain_refusal};
use crate::base::{Failure, Json, Payload, Result};

/// A reply that is still arriving.
pub(crate) struct Download {
    request: RestRequest,
    response: Response,
}

impl Api<'_> {
    pub(crate) async fn download(self, route: &[&str], query: &[(&str, &str)]) -> Result<Download> {
        let (request, response) = self.stream(Method::GET, route, query, None).await?;
        Ok(Download { request, response })
    }

    pub(crate) async fn upload(
        self,
        route: &[&str],
        query: &[(&str, &str)],
        file: &File,
    ) -> Result<Json> {
        let content = file
            .try_clone()
            .and_then(Payload::on_disk)
            .map_err(|error| Failure::file("a file".as_ref(), error))?;
        let (request, response) = self.stream(Method::PUT, route, query, Some(content)).await?;
        request.read(response, None).await
    }

    async fn stream(
        self,
        method: Method,
        route: &[&str],
        query: &[(&str, &str)],
        content: Option<Payload>,
    ) -> Result<(RestRequest, Response)> {
        let (credentials, mut url) = (self.credentials().await?, self.url(route)?);
        url.query_pairs_mut().extend_pairs(query);
        let request = RestRequest { method, url, body: None };
        let complete = |builder| {
            let builder = self.complete(builder, &request, Some(&credentials));
            match content.clone() {
                Some(content) => builder.body(Body::wrap_stream(content.pieces())),
                None => builder,
            }
        };
        let response = request.attempt().send(self.service.http.get()?, complete).await?;
        if !response.status().is_success() {
            return Err(explain_refusal(response, Some(&credentials)).await);
        }
        Ok((request, response))
    }
}

impl Download {
    pub async fn next_piece(&mut self) -> Result<Option<bytes::Bytes>> {
        self.response.chunk().await.map_err(|error| self.request.attempt().interrupted(&error))
    }
}
