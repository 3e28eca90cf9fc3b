//! One GET, with the user's proxy, certificates and login. A token may be a URL's user, its query
//! or part of its path, so no message here holds more of a URL than its host.

use std::io::Read;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::Duration;
use std::{fmt, fs, thread};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::read::GzDecoder;
use oxiri::{Iri, IriRef};
use percent_encoding::percent_decode_str;
use ureq::http::{Response, Uri};
use ureq::tls::{Certificate, ClientCert, PemItem, PrivateKey, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Body, Proxy};

use super::settings::variable;

/// Ten times the largest published SDK.
const LARGEST_BODY: u64 = 1 << 30;
const MOST_REDIRECTS: usize = 10;
const PAUSES: [Duration; 2] = [Duration::from_millis(200), Duration::from_secs(1)];

/// How to reach a registry, as its package manager is set up.
#[derive(Clone, Default)]
pub struct Connection {
    /// The `Authorization` for the URLs that start with a prefix. The longest prefix counts.
    pub logins: Vec<(String, String)>,
    pub proxy: Option<String>,
    pub no_proxy: Option<String>,
    /// PEM text, trusted beside the system's certificates.
    pub authorities: Vec<u8>,
    /// PEM text with the client's certificate and key.
    pub identity: Vec<u8>,
    /// The hosts whose certificates the user does not want checked, or `*`.
    pub unverified_hosts: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Failure {
    Missing,
    Refused {
        status: u16,
        had_login: bool,
    },
    Untrusted(String),
    Unreachable(String),
    /// It answered, with something that we cannot use.
    Faulty(String),
}

pub struct HttpPage {
    /// Where it was found, after any redirects.
    pub url: String,
    pub bytes: Vec<u8>,
}

impl Connection {
    /// With `accept`, a listing, which may travel compressed. An archive is taken as it comes:
    /// some servers label a .tar.gz as encoded, and decoding it would change its hash.
    pub fn get(&self, url: &str, accept: Option<&str>) -> Result<HttpPage, Failure> {
        for pause in PAUSES {
            match self.follow(url, accept) {
                Err(Failure::Unreachable(_)) => thread::sleep(pause),
                done => return done,
            }
        }
        self.follow(url, accept)
    }

    fn follow(&self, url: &str, accept: Option<&str>) -> Result<HttpPage, Failure> {
        let mut url = url.to_owned();
        for _ in 0..MOST_REDIRECTS {
            let (bare, user) = without_user(&url);
            let own = user.map(|(name, password)| basic(&name, &password.unwrap_or_default()));
            let login = own.or_else(|| self.login_for(&bare));
            let mut response = self.request(&bare, accept, login.as_deref())?;
            let header = |name| response.headers().get(name).and_then(|it| it.to_str().ok());
            match (response.status().as_u16(), header("location")) {
                (200, _) => {
                    let is_packed = accept.is_some() && header("content-encoding") == Some("gzip");
                    let body = response.body_mut().with_config().limit(LARGEST_BODY);
                    let bytes = body.read_to_vec().map_err(failure)?;
                    return Ok(HttpPage {
                        url,
                        bytes: if is_packed { inflate(&bytes)? } else { bytes },
                    });
                }
                (300..=399, Some(location)) => url = join(&url, location),
                (404 | 410, _) => return Err(Failure::Missing),
                (status @ (401 | 403), _) => {
                    return Err(Failure::Refused { status, had_login: login.is_some() });
                }
                (status @ (407 | 408 | 429 | 500..), _) => {
                    return Err(Failure::Unreachable(format!("status {status}")));
                }
                (status, _) => return Err(Failure::Faulty(format!("answered {status}"))),
            }
        }
        Err(Failure::Faulty("redirects without end".into()))
    }

    pub fn login_for(&self, url: &str) -> Option<String> {
        let fitting = self.logins.iter().filter(|(prefix, _)| url.starts_with(prefix));
        fitting.max_by_key(|(prefix, _)| prefix.len()).map(|(_, login)| login.clone())
    }

    fn request(
        &self,
        url: &str,
        accept: Option<&str>,
        login: Option<&str>,
    ) -> Result<Response<Body>, Failure> {
        let url = url.split('#').next().unwrap_or(url).replace(' ', "%20");
        let uri: Uri = url.parse().map_err(|_| Failure::Faulty("has no valid address".into()))?;
        let config = Agent::config_builder()
            .http_status_as_error(false)
            // Each hop gets the login and the proxy of its own host.
            .max_redirects(0)
            .max_redirects_will_error(false)
            .proxy(self.proxy_for(&uri)?)
            .tls_config(self.tls(&uri))
            .user_agent(concat!("sdkshift/", env!("CARGO_PKG_VERSION")))
            .timeout_connect(Some(Duration::from_secs(15)))
            .timeout_per_read(Some(Duration::from_secs(120)));
        let mut request = config.build().new_agent().get(uri);
        if let Some(accept) = accept {
            request = request.header("accept", accept).header("accept-encoding", "gzip");
        }
        if let Some(login) = login {
            request = request.header("authorization", login);
        }
        request.call().map_err(failure)
    }

    /// ureq's own choice ignores the scheme, and takes `NO_PROXY=corp.com` to spare no subdomain.
    fn proxy_for(&self, uri: &Uri) -> Result<Option<Proxy>, Failure> {
        let setting = |name: &str| variable(name).or_else(|| variable(&name.to_uppercase()));
        let host = uri.host().unwrap_or_default();
        let spared = [self.no_proxy.clone(), setting("no_proxy")].map(Option::unwrap_or_default);
        for entry in spared.iter().flat_map(|list| list.split([',', ' '])) {
            let domain = entry.trim_start_matches(['*', '.']);
            if entry == "*" || is_host(uri, domain) || host.ends_with(&format!(".{domain}")) {
                return Ok(None);
            }
        }
        let by_scheme = || setting(&format!("{}_proxy", uri.scheme_str().unwrap_or("https")));
        let address = self.proxy.clone().or_else(by_scheme).or_else(|| setting("all_proxy"));
        match address.map(|address| Proxy::new(&address)) {
            Some(Ok(proxy))
                if proxy.uri().scheme_str().is_some_and(|it| it.starts_with("socks")) =>
            {
                Err(Failure::Faulty("is behind a SOCKS proxy, and only HTTP proxies work".into()))
            }
            proxy => proxy.transpose().map_err(failure),
        }
    }

    fn tls(&self, uri: &Uri) -> TlsConfig {
        static SYSTEM: LazyLock<Vec<Certificate>> = LazyLock::new(|| {
            let found = rustls_native_certs::load_native_certs().certs;
            found.iter().map(|der| Certificate::from_der(der).to_owned()).collect()
        });
        let mut roots = certificates(&self.authorities);
        if uri.scheme_str() == Some("https") {
            roots.extend(SYSTEM.iter().cloned());
        }
        // A slim container has no certificates of its own.
        let roots =
            if roots.is_empty() { RootCerts::WebPki } else { RootCerts::new_with_certs(&roots) };
        let key = PrivateKey::from_pem(&self.identity).ok();
        let is_unverified = self.unverified_hosts.iter().any(|it| it == "*" || is_host(uri, it));
        #[allow(
            deprecated,
            reason = "the other provider, for post-quantum keys, takes minutes to build"
        )]
        let provider = rustls::crypto::ring::default_provider();
        TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(provider))
            .root_certs(roots)
            .client_cert(
                key.map(|it| ClientCert::new_with_certs(&certificates(&self.identity), it)),
            )
            .disable_verification(is_unverified)
            .build()
    }

    pub fn trust(&mut self, bundles: impl IntoIterator<Item = Option<String>>) {
        self.authorities.extend(read_pem(bundles));
    }
}

pub fn read_pem(paths: impl IntoIterator<Item = Option<String>>) -> Vec<u8> {
    let files = paths.into_iter().flatten().filter_map(|path| fs::read(path).ok());
    files.flat_map(|text| text.into_iter().chain(*b"\n")).collect()
}

fn certificates(pem: &[u8]) -> Vec<Certificate<'static>> {
    let certificate = |item| if let PemItem::Certificate(it) = item { Some(it) } else { None };
    parse_pem(pem).map_while(Result::ok).filter_map(certificate).collect()
}

/// `name` is a host, with or without a port.
fn is_host(uri: &Uri, name: &str) -> bool {
    uri.host() == Some(name) || uri.authority().is_some_and(|it| it.as_str() == name)
}

fn inflate(packed: &[u8]) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    let read = GzDecoder::new(packed).take(LARGEST_BODY).read_to_end(&mut bytes);
    read.map(|_| bytes).map_err(|cause| Failure::Unreachable(cause.to_string()))
}

fn failure(error: ureq::Error) -> Failure {
    match error {
        ureq::Error::BadUri(_) | ureq::Error::Http(_) => {
            Failure::Faulty("has an address or a login that is not valid".into())
        }
        ureq::Error::InvalidProxyUrl => Failure::Faulty("has a proxy that is no valid URL".into()),
        ureq::Error::BodyExceedsLimit(_) => Failure::Faulty("sent more than 1 GiB".into()),
        error if error.to_string().contains("certificate") => Failure::Untrusted(error.to_string()),
        error => Failure::Unreachable(error.to_string()),
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => write!(f, "does not have it"),
            Self::Refused { status, had_login: true } => write!(f, "refused the login ({status})"),
            Self::Refused { status, .. } => write!(f, "answered {status}, and no login is set"),
            Self::Untrusted(cause) => write!(f, "has a certificate that is not trusted ({cause})"),
            Self::Unreachable(cause) => write!(f, "cannot be reached ({cause})"),
            Self::Faulty(what) => write!(f, "{what}"),
        }
    }
}

pub fn basic(user: &str, password: &str) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
}

pub fn join(base: &str, reference: &str) -> String {
    Iri::parse_unchecked(base).resolve_unchecked(&IriRef::parse_unchecked(reference)).into_inner()
}

/// `https://me:pw@host/path` gives `https://host/path`, `me` and `pw`.
pub fn without_user(url: &str) -> (String, Option<(String, Option<String>)>) {
    let Some((scheme, rest)) = url.split_once("://") else { return (url.to_owned(), None) };
    let authority = &rest[..rest.find('/').unwrap_or(rest.len())];
    let Some((user, _)) = authority.rsplit_once('@') else { return (url.to_owned(), None) };
    let login = match user.split_once(':') {
        Some((name, password)) => (decoded(name), Some(decoded(password))),
        None => (decoded(user), None),
    };
    (format!("{scheme}://{}", &rest[user.len() + 1..]), Some(login))
}

/// `https://me:pw@host:8/path` gives `https://host:8/`.
pub fn origin(url: &str) -> String {
    let (bare, _) = without_user(url);
    let (scheme, rest) = bare.split_once("://").unwrap_or(("https", &bare));
    format!("{scheme}://{}/", rest.split(['/', '?', '#']).next().unwrap_or_default())
}

pub fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// The file or folder that a setting names in place of a server.
pub fn local_path(url: &str) -> Option<PathBuf> {
    match url.split_once("://") {
        Some(("file", path)) if cfg!(windows) => Some(decoded(path.trim_start_matches('/')).into()),
        Some(("file", path)) => Some(decoded(path).into()),
        Some(_) => None,
        None => Some(url.into()),
    }
}
