//! kubectl's own flags, and the kubeconfig that they override.

use std::ffi::OsString;
use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use kube::config::{AuthInfo, Cluster, Context, Kubeconfig, NamedAuthInfo, NamedCluster, NamedContext};
use kube::{Client, Config};

use super::Kubernetes;
use crate::cli;
use crate::failure::{Failure, with_causes};

#[derive(Args)]
pub struct Flags {
    /// The namespace; the default is the context's
    #[arg(short, long, global = true)]
    pub namespace: Option<String>,
    /// The one kubeconfig file to use, in place of those in KUBECONFIG or ~/.kube/config
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use
    #[arg(long, global = true, value_name = "NAME")]
    context: Option<String>,
    /// The kubeconfig's cluster to use; for a Kafka, see --kafka
    #[arg(long, global = true, value_name = "NAME")]
    cluster: Option<String>,
    /// The kubeconfig's user to use; for a KafkaUser, see --kafka-user
    #[arg(long, global = true, value_name = "NAME")]
    user: Option<String>,
    /// How long one request to the API server or to a broker may take; 0 is no limit
    #[arg(long, global = true, value_name = "DURATION", value_parser = cli::limit, default_value = "15s")]
    request_timeout: Duration,
    /// The address of the API server
    #[arg(short, long, global = true, value_name = "URL", hide_short_help = true)]
    server: Option<String>,
    /// The name that the API server's certificate must have
    #[arg(long, global = true, value_name = "NAME", hide_short_help = true)]
    tls_server_name: Option<String>,
    /// The certificates that verify the API server
    #[arg(long, global = true, value_name = "FILE", hide_short_help = true)]
    certificate_authority: Option<String>,
    /// Do not verify the API server's certificate
    #[arg(long, global = true, value_name = "BOOL", hide_short_help = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    insecure_skip_tls_verify: Option<bool>,
    /// A bearer token for the API server
    #[arg(long, global = true, hide_short_help = true)]
    token: Option<String>,
    /// A client certificate for the API server
    #[arg(long, global = true, value_name = "FILE", hide_short_help = true)]
    client_certificate: Option<String>,
    /// That certificate's key
    #[arg(long, global = true, value_name = "FILE", hide_short_help = true)]
    client_key: Option<String>,
    /// A name for basic authentication to the API server
    #[arg(long, global = true, hide_short_help = true)]
    username: Option<String>,
    /// That name's password
    #[arg(long, global = true, hide_short_help = true)]
    password: Option<String>,
    /// The Kubernetes user or service account to impersonate
    #[arg(long = "as", global = true, value_name = "USER", hide_short_help = true)]
    as_user: Option<String>,
    /// A group to impersonate; may be repeated
    #[arg(long, global = true, value_name = "GROUP", hide_short_help = true)]
    as_group: Vec<String>,
    /// The UID to impersonate
    #[arg(long, global = true, value_name = "UID", hide_short_help = true)]
    as_uid: Option<String>,
    /// An extra attribute to impersonate; may be repeated
    #[arg(long, global = true, value_name = "KEY=VALUE", value_parser = pair, hide_short_help = true)]
    as_user_extra: Vec<(String, String)>,
    /// No effect: nothing is cached
    #[arg(long = "cache-dir", global = true, value_name = "DIR", hide_short_help = true)]
    _cache_dir: Option<PathBuf>,
    /// No effect: no response is compressed
    #[arg(long = "disable-compression", global = true, value_name = "BOOL", hide_short_help = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    _disable_compression: Option<bool>,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned())).ok_or("expected KEY=VALUE")
}

impl Flags {
    pub fn connect(&self) -> Result<Kubernetes, Failure> {
        let files = self.read(std::env::var_os("KUBECONFIG"), std::env::home_dir());
        let config = files.and_then(|files| self.config(files)).map_err(Failure::Final)?;
        let (namespace, server) = (config.default_namespace.clone(), config.cluster_url.to_string());
        let unusable = |error| Failure::Final(format!("cannot use the kubeconfig: {}", with_causes(&error)));
        let client = Client::try_from(config).map_err(unusable)?;
        Ok(Kubernetes { client, server, namespace, timeout: self.request_timeout })
    }

    /// As in kubectl, the first file to set something wins, and only one named by the flag must exist.
    fn read(&self, variable: Option<OsString>, home: Option<PathBuf>) -> Result<Kubeconfig, String> {
        let listed = match variable.filter(|list| !list.is_empty()) {
            Some(list) => std::env::split_paths(&list).collect(),
            None => Vec::from_iter(home.map(|home| home.join(".kube/config"))),
        };
        let existing = listed.into_iter().filter(|path| path.exists());
        let paths = self.kubeconfig.clone().map_or_else(|| existing.collect(), |path| vec![path]);
        paths.iter().try_fold(Kubeconfig::default(), |merged, path| {
            // The parser's further lines quote the file, with its tokens.
            let unusable = |error: String| format!("{}: {}", path.display(), error.lines().next().unwrap_or_default());
            Kubeconfig::read_from(path).and_then(|next| merged.merge(next)).map_err(|error| unusable(error.to_string()))
        })
    }

    fn config(&self, files: Kubeconfig) -> Result<Config, String> {
        let lacks = |what: &str, name: &str| format!("the kubeconfig has no {what} named {name}");
        let context = match self.context.clone().or(files.current_context).filter(|name| !name.is_empty()) {
            Some(name) => {
                let found = files.contexts.into_iter().find(|named| named.name == name);
                found.ok_or_else(|| lacks("context", &name))?.context.unwrap_or_default()
            }
            None => Context::default(),
        };
        let name = self.cluster.as_ref().unwrap_or(&context.cluster);
        let mut cluster = match files.clusters.into_iter().find(|named| named.name == *name) {
            None if self.cluster.is_some() => return Err(lacks("cluster", name)),
            found => found.and_then(|named| named.cluster).unwrap_or_default(),
        };
        let name = self.user.clone().or(context.user).unwrap_or_default();
        let user = match files.auth_infos.into_iter().find(|named| named.name == name) {
            None if self.user.is_some() => return Err(lacks("user", &name)),
            found => found.and_then(|named| named.auth_info).unwrap_or_default(),
        };
        self.override_cluster(&mut cluster);
        let mut config = match cluster.server {
            Some(_) => of_parts(cluster, user)?,
            None => Config::incluster()
                .map_err(|_| "there is no Kubernetes to talk to: the kubeconfig selects none, and this is no pod")?,
        };
        self.override_user(&mut config.auth_info);
        if config.cluster_url.scheme_str() == Some("http") {
            // kubectl sends no credentials in the clear either.
            let user = &mut config.auth_info;
            (user.token, user.token_file, user.password, user.exec, user.auth_provider) =
                (None, None, None, None, None);
        }
        if let Some(namespace) = [&self.namespace, &context.namespace].into_iter().flatten().find(|it| !it.is_empty()) {
            config.default_namespace = namespace.clone();
        }
        Ok(config)
    }

    fn override_cluster(&self, cluster: &mut Cluster) {
        if let Some(server) = &self.server {
            cluster.server = Some(if server.contains("://") { server.clone() } else { format!("https://{server}") });
            cluster.tls_server_name = None;
        }
        if self.certificate_authority.is_some() || self.insecure_skip_tls_verify == Some(true) {
            (cluster.certificate_authority, cluster.certificate_authority_data) =
                (self.certificate_authority.clone(), None);
            cluster.insecure_skip_tls_verify = None;
        }
        cluster.insecure_skip_tls_verify = self.insecure_skip_tls_verify.or(cluster.insecure_skip_tls_verify);
        cluster.tls_server_name = self.tls_server_name.clone().or(cluster.tls_server_name.take());
    }

    fn override_user(&self, user: &mut AuthInfo) {
        if self.client_certificate.is_some() {
            (user.client_certificate, user.client_certificate_data) = (self.client_certificate.clone(), None);
        }
        if self.client_key.is_some() {
            (user.client_key, user.client_key_data) = (self.client_key.clone(), None);
        }
        user.token = self.token.clone().map(Into::into).or(user.token.take());
        user.username = self.username.clone().or(user.username.take());
        user.password = self.password.clone().map(Into::into).or(user.password.take());
        user.impersonate = self.as_user.clone().or(user.impersonate.take());
        user.impersonate_uid = self.as_uid.clone().or(user.impersonate_uid.take());
        if !self.as_group.is_empty() {
            user.impersonate_groups = Some(self.as_group.clone());
        }
        for (key, value) in &self.as_user_extra {
            user.impersonate_user_extra.get_or_insert_default().entry(key.clone()).or_default().push(value.clone());
        }
    }
}

fn of_parts(cluster: Cluster, user: AuthInfo) -> Result<Config, String> {
    let name = || "chosen".to_owned();
    let has_own_proxy = cluster.proxy_url.as_ref().is_some_and(|url| !url.is_empty());
    let context = Context { cluster: name(), user: Some(name()), ..Default::default() };
    let chosen = Kubeconfig {
        clusters: vec![NamedCluster { name: name(), cluster: Some(cluster), ..Default::default() }],
        auth_infos: vec![NamedAuthInfo { name: name(), auth_info: Some(user), ..Default::default() }],
        contexts: vec![NamedContext { name: name(), context: Some(context), ..Default::default() }],
        current_context: Some(name()),
        ..Default::default()
    };
    let mut config = Config::try_from(chosen).map_err(|error| with_causes(&error))?;
    // As in kubectl, HTTPS_PROXY does not apply to a cluster on this machine, such as kind's.
    let host = config.cluster_url.host().unwrap_or_default().trim_matches(['[', ']']);
    if !has_own_proxy && (host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())) {
        config.proxy_url = None;
    }
    Ok(config)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = r#"
current-context: a
contexts:
  - {name: a, context: {cluster: a, user: a, namespace: of-a}}
  - {name: b, context: {cluster: b, user: b}}
clusters:
  - {name: a, cluster: {server: "https://a.test", tls-server-name: api}}
  - {name: b, cluster: {server: "https://b.test", insecure-skip-tls-verify: true}}
users:
  - {name: a, user: {token: of-a}}
  - {name: b, user: {token: of-b}}
"#;

    fn flags(line: &str) -> Flags {
        cli::parse(&format!("topics {line}")).unwrap().kubectl
    }

    fn config(line: &str) -> Result<Config, String> {
        flags(line).config(Kubeconfig::from_yaml(FILE).unwrap())
    }

    #[test]
    fn flags_override_the_context_part_by_part() {
        for (line, expected) in [
            ("", r#"https://a.test/ of-a "of-a" Some("api") false"#),
            ("--context b", r#"https://b.test/ default "of-b" None true"#),
            ("--cluster b -n x", r#"https://b.test/ x "of-a" None true"#),
            ("--user b --insecure-skip-tls-verify", r#"https://a.test/ of-a "of-b" Some("api") true"#),
            ("--context b --insecure-skip-tls-verify=false", r#"https://b.test/ default "of-b" None false"#),
            ("-s c.test:6443 --token t", r#"https://c.test:6443/ of-a "t" None false"#),
            ("-s http://c.test", "http://c.test/ of-a null None false"),
        ] {
            let Config { cluster_url, default_namespace, auth_info, tls_server_name, accept_invalid_certs, .. } =
                config(line).unwrap();
            let token = &serde_json::to_value(auth_info).unwrap()["token"];
            assert_eq!(
                format!("{cluster_url} {default_namespace} {token} {tls_server_name:?} {accept_invalid_certs}"),
                expected
            );
        }
    }

    #[test]
    fn impersonation_takes_a_user_groups_a_uid_and_extras() {
        let user = config("--as ann --as-group x --as-group y --as-uid 7 --as-user-extra k=v").unwrap().auth_info;
        assert_eq!((user.impersonate.unwrap(), user.impersonate_uid.unwrap()), ("ann".to_owned(), "7".to_owned()));
        assert_eq!(user.impersonate_groups.unwrap(), ["x", "y"]);
        assert_eq!(user.impersonate_user_extra.unwrap()["k"], ["v"]);
    }

    #[test]
    fn a_misspelt_name_never_falls_back_to_another_cluster_or_user() {
        for what in ["context", "cluster", "user"] {
            assert_eq!(config(&format!("--{what} c")).unwrap_err(), format!("the kubeconfig has no {what} named c"));
        }
    }

    #[test]
    fn a_list_of_files_is_merged_and_its_missing_ones_are_skipped() {
        let directory = tempfile::tempdir().unwrap();
        let [first, missing, second] = ["first", "missing", "second"].map(|name| directory.path().join(name));
        std::fs::write(&first, "current-context: b").unwrap();
        std::fs::write(&second, FILE).unwrap();
        let list = || std::env::join_paths([&first, &missing, &second]).ok();
        let merged = flags("").read(list(), None).unwrap();
        assert_eq!((merged.current_context.as_deref(), merged.clusters.len()), (Some("b"), 2));
        let named = |path: &PathBuf| flags(&format!("--kubeconfig {}", path.display())).read(list(), None);
        assert_eq!(named(&second).unwrap().current_context.as_deref(), Some("a"));
        assert!(named(&missing).unwrap_err().contains("missing"));
    }
}
