//! As whom the plugin talks to the brokers: with the least that will do, and never around ACLs unasked.

use std::sync::Arc;

use clap::Args;
use klamm_client::tls;
use klamm_plan::names::key;
use rustls::ClientConfig;

use super::listeners::{self, Listener};
use super::pinned;
use crate::failure::Failure;
use crate::kubernetes::{Cluster, Credential, User};

#[derive(Args, Default)]
#[command(next_help_heading = "Identity towards the brokers")]
pub struct Identity {
    /// Act as this KafkaUser, under its ACLs and quotas, on the Kafka that it belongs to
    #[arg(long, value_name = "NAME")]
    pub kafka_user: Option<String>,
    /// Act with the operator's certificate, to which no ACL applies
    #[arg(long, conflicts_with_all = ["kafka_user", "listener"])]
    pub operator: bool,
    /// Go through this listener; without --kafka-user, as ANONYMOUS
    #[arg(long, value_name = "NAME")]
    pub listener: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Reads metadata and offsets.
    Inspect,
    /// Reads or writes records.
    Records,
}

pub struct Access {
    /// `None` for the ports between nodes.
    pub(super) port: Option<u16>,
    pub(super) tls: Option<Arc<ClientConfig>>,
    /// A name and a password for SCRAM.
    pub(super) login: Option<(String, String)>,
}

impl Identity {
    pub fn is_chosen(&self) -> bool {
        self.kafka_user.is_some() || self.operator || self.listener.is_some()
    }

    /// `user` is the one that `kafka_user` names.
    pub async fn access(&self, cluster: &Cluster, user: Option<&User>, purpose: Purpose) -> Result<Access, Failure> {
        if self.operator {
            return Access::of_operator(cluster).await;
        }
        let listeners = listeners::of(cluster)?;
        let credential = user.map(|user| &user.credential);
        let listener =
            listeners::choose(&listeners, self.listener.as_deref(), credential.map(Credential::listener_type));
        if self.is_chosen() {
            return Access::through(listener?, credential);
        }
        match (listener, purpose) {
            // Whoever can forward a port can do everything here, and so needs no Secret.
            (Ok(open), _) if cluster.spec()?.kafka.authorization.is_none() => Access::through(open, None),
            (_, Purpose::Inspect) => Access::of_operator(cluster).await.map_err(|failure| match failure {
                Failure::Forbidden(why) => Failure::Forbidden(format!("{why}; or act as a user with --kafka-user")),
                other => other,
            }),
            (_, Purpose::Records) => Err(Failure::Final(format!(
                "Kafka {} checks who its clients are: act as a user with --kafka-user NAME, or pass by all ACLs with \
                 --operator",
                cluster.names
            ))),
        }
    }
}

impl Access {
    pub async fn of_operator(cluster: &Cluster) -> Result<Access, Failure> {
        let name = cluster.names.operator_secret();
        let secret = cluster.api.secret(&cluster.names.namespace, &name).await?;
        let (certificates, key) = (secret.text(key::OPERATOR_CERTIFICATE)?, secret.text(key::OPERATOR_KEY)?);
        let identity = tls::Identity { certificates: certificates.as_bytes(), key: key.as_bytes() };
        let config = tls::config(secret.text(key::CA_CERTIFICATE)?.as_bytes(), Some(identity));
        let config = config.map_err(|error| Failure::Final(format!("Secret {name} is unusable: {error}")))?;
        Ok(Access { port: None, tls: Some(Arc::new(config)), login: None })
    }

    fn through(listener: &Listener, credential: Option<&Credential>) -> Result<Access, Failure> {
        let (identity, login) = match credential {
            Some(Credential::Certificate { chain, key }) => {
                (Some(tls::Identity { certificates: chain.as_bytes(), key: key.as_bytes() }), None)
            }
            Some(Credential::Password { username, password, .. }) => (None, Some((username.clone(), password.clone()))),
            None => (None, None),
        };
        let tls = listener.trust.as_ref().map(|trust| {
            let mut config = tls::config(trust.as_bytes(), identity)?;
            if listener.has_own_certificate {
                pinned::require(&mut config, trust)?;
            }
            Ok(Arc::new(config))
        });
        let unusable = |error: Box<dyn std::error::Error + Send + Sync>| {
            Failure::Final(format!("cannot set up TLS for listener {}: {error}", listener.name))
        };
        Ok(Access { port: Some(listener.port), tls: tls.transpose().map_err(unusable)?, login })
    }

    pub fn is_operator(&self) -> bool {
        self.port.is_none()
    }
}
