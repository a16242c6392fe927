//! Which certificates a node uses.

use klamm_wire::messages::describe_certificates::DescribeCertificatesRequest;
pub use klamm_wire::messages::describe_certificates::LoadedStore;

use crate::{Admin, Error, Refusal};

impl Admin {
    /// Has the node read its key stores and trust stores again, through a listener between nodes, and gives those
    /// that it then uses.
    pub async fn describe_certificates(&mut self) -> Result<Vec<LoadedStore>, Error> {
        let response = self.send(DescribeCertificatesRequest {}).await?;
        Refusal::check(response.error_code, None)?;
        Ok(response.stores)
    }
}
