use bytes::Bytes;
use klamm_wire::messages::api_versions::{ApiVersion, ApiVersionsRequest, ApiVersionsResponse};
use klamm_wire::messages::api_versions::{FinalizedFeatureKey, SupportedFeatureKey};
use klamm_wire::{ApiKey, ErrorCode, Request, encode_response};

use super::Call;
use super::dispatch::Api;
use crate::admin::features::{self, Feature};

pub async fn handle(call: Call, request: ApiVersionsRequest) -> ApiVersionsResponse {
    if call.version >= 3 && !(is_label(&request.client_software_name) && is_label(&request.client_software_version)) {
        return ApiVersionsResponse { error_code: ErrorCode::INVALID_REQUEST, ..Default::default() };
    }
    let advertise = |api: &Api| ApiVersion {
        api_key: api.key.0,
        // Like Kafka, though neither serves Produce below 3: librdkafka before 2.11.1 stops compressing otherwise.
        min_version: if api.key == ApiKey::PRODUCE { 0 } else { *api.versions.start() },
        max_version: *api.versions.end(),
    };
    let mut api_keys: Vec<_> = Api::all_on(&call.listener).map(advertise).collect();
    api_keys.sort_by_key(|api| api.api_key);
    let (features, finalized_features_epoch) = features::of(&call.node);
    ApiVersionsResponse {
        api_keys,
        supported_features: features.iter().map(supported).collect(),
        finalized_features: features.iter().filter_map(finalized).collect(),
        finalized_features_epoch,
        ..Default::default()
    }
}

fn supported(feature: &Feature) -> SupportedFeatureKey {
    SupportedFeatureKey { name: feature.name.to_owned(), min_version: feature.min, max_version: feature.max }
}

fn finalized(feature: &Feature) -> Option<FinalizedFeatureKey> {
    let level = feature.finalized?;
    Some(FinalizedFeatureKey { name: feature.name.to_owned(), max_version_level: level, min_version_level: level })
}

/// The answer to a version that we do not know: in the oldest layout, with the versions to try instead.
pub fn too_new(correlation_id: i32) -> Bytes {
    let (min_version, max_version) = ApiVersionsRequest::VERSIONS.into_inner();
    let response = ApiVersionsResponse {
        error_code: ErrorCode::UNSUPPORTED_VERSION,
        api_keys: vec![ApiVersion { api_key: ApiKey::API_VERSIONS.0, min_version, max_version }],
        ..Default::default()
    };
    encode_response::<ApiVersionsRequest>(correlation_id, 0, &response).bytes
}

fn is_label(text: &str) -> bool {
    let is_edge = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(is_edge) && text.ends_with(is_edge) && text.chars().all(|c| is_edge(c) || c == '-' || c == '.')
}
