//! The level of a cluster's stored formats.

use klamm_wire::messages::api_versions::ApiVersionsRequest;
use klamm_wire::messages::update_features::{FeatureUpdateKey, UpdateFeaturesRequest};

use crate::{Admin, Error, Refusal};

/// The feature whose levels are those of Klamm's stored formats.
pub const FORMAT_FEATURE: &str = "klamm.format.version";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FormatLevel {
    pub finalized: i16,
    /// The highest that the node which was asked supports.
    pub supported: i16,
}

impl Admin {
    /// `None` if the node has not seen the cluster founded, or is not Klamm.
    pub async fn format_level(&mut self) -> Result<Option<FormatLevel>, Error> {
        let request = ApiVersionsRequest {
            client_software_name: env!("CARGO_PKG_NAME").to_owned(),
            client_software_version: env!("CARGO_PKG_VERSION").to_owned(),
        };
        let response = self.send_at_least(3, request).await?;
        Refusal::check(response.error_code, None)?;
        let finalized = response.finalized_features.iter().find(|feature| feature.name == FORMAT_FEATURE);
        let supported = response.supported_features.iter().find(|feature| feature.name == FORMAT_FEATURE);
        Ok(finalized.zip(supported).map(|(finalized, supported)| FormatLevel {
            finalized: finalized.max_version_level,
            supported: supported.max_version,
        }))
    }

    /// This cannot be undone. The controller refuses it unless every node supports the level.
    pub async fn finalize_format_level(&mut self, level: i16) -> Result<(), Error> {
        let update =
            FeatureUpdateKey { feature: FORMAT_FEATURE.to_owned(), max_version_level: level, ..Default::default() };
        let request = UpdateFeaturesRequest {
            timeout_ms: self.node_timeout_ms(),
            feature_updates: vec![update],
            validate_only: false,
        };
        let response = self.send_at_least(2, request).await?;
        Ok(Refusal::check(response.error_code, response.error_message)?)
    }
}
