use klamm_auth::{Operation::ClusterAction, Resource};
use klamm_wire::messages::describe_certificates::{
    DescribeCertificatesRequest, DescribeCertificatesResponse, LoadedStore,
};

use super::Call;
use crate::tls::Loaded;

pub async fn handle(call: Call, _: DescribeCertificatesRequest) -> DescribeCertificatesResponse {
    if let Err(error_code) = call.check(ClusterAction, Resource::Cluster) {
        return DescribeCertificatesResponse { error_code, ..Default::default() };
    }
    let loaded = call.node.tls.refresh(&call.node.env).await.into_iter();
    let stores = loaded.map(|Loaded { path, sha256, problem }| LoadedStore { path, sha256, problem });
    DescribeCertificatesResponse { stores: stores.collect(), ..Default::default() }
}
