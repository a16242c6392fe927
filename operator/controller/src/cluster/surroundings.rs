//! Reads what the listeners and the rack depend on, besides the cluster's ordinary objects.

use futures::future::join_all;
use k8s_openapi::api::core::v1::{Namespace, Node};
use klamm_plan::Observed;
use klamm_plan::reach::{Machine, Surroundings};
use kube::ResourceExt;
use kube::api::{Api, ApiResource, DynamicObject};

use super::observe::api;
use crate::context::{ApiError, Context, Doing};

const FORBIDDEN: u16 = 403;
const NOT_FOUND: u16 = 404;

pub async fn observe(context: &Context, observed: &mut Observed) -> Result<(), ApiError> {
    let names = observed.names();
    let global = |kind: ApiResource| Api::<DynamicObject>::all_with(context.client.clone(), &kind);
    let namespace = global(ApiResource::erase::<Namespace>(&())).get_metadata(&names.namespace).await;
    let mut found =
        Surroundings { namespace: namespace.doing("read the Namespace")?.metadata, ..Surroundings::default() };

    for kind in Surroundings::kinds_to_list(context.group(), observed) {
        match api(context, &names, &kind.resource()).list(&context.objects_of(&names)).await {
            Err(kube::Error::Api(status)) if status.code == NOT_FOUND => drop(found.unserved.insert(kind)),
            listed => {
                let listed = listed.doing(format_args!("list the {}", kind.resource().plural))?;
                observed.objects.extend(listed.into_iter().map(|object| ((kind, object.name_any()), object)));
            }
        }
    }

    let nodes = global(ApiResource::erase::<Node>(&()));
    let wanted = Surroundings::machines_to_read(context.group(), observed);
    for answer in join_all(wanted.into_iter().map(|name| nodes.get_opt(name))).await {
        match answer {
            Err(kube::Error::Api(status)) if status.code == FORBIDDEN => {
                found.machines_denied.get_or_insert(status.message);
            }
            node => found.machines.extend(node.doing("read a Node")?.map(|node| (node.name_any(), Machine::of(node)))),
        }
    }
    observed.surroundings = found;
    Ok(())
}
