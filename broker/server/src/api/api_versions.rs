use bytes::Bytes;
use klamm_wire::messages::api_versions::{ApiVersion, ApiVersionsRequest, ApiVersionsResponse};
use klamm_wire::{ApiKey, ErrorCode, Request, encode_response};

use super::Call;
use super::dispatch::Api;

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
    ApiVersionsResponse { api_keys, ..Default::default() }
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
