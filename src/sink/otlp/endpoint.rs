//! Where and how to send spans, by the `OTEL_EXPORTER_OTLP_*` variables.

use std::sync::Arc;
use std::time::Duration;

use ureq::http::{HeaderMap, HeaderName, HeaderValue, Uri};
use ureq::tls::{Certificate, ClientCert, PemItem, PrivateKey, RootCerts, TlsConfig};

use super::OtlpEncoding;
use super::environment::{pairs, variable};
use crate::{Error, Result};

const PATH: &str = "/v1/traces";

/// An OTLP/HTTP receiver. It has no `Debug`, since its headers hold secrets.
#[derive(Clone)]
pub struct Endpoint {
    pub(super) url: Uri,
    pub(super) encoding: OtlpEncoding,
    pub(super) gzip: bool,
    pub(super) headers: HeaderMap,
    /// For one batch, retries included.
    pub(super) timeout: Duration,
    pub(super) tls: TlsConfig,
}

fn setting(name: &str) -> Option<String> {
    variable(&format!("OTEL_EXPORTER_OTLP_TRACES_{name}")).or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
}

fn bad(name: &str, problem: impl std::fmt::Display) -> Error {
    Error::Option(format!("OTEL_EXPORTER_OTLP_{name}: {problem}"))
}

impl Endpoint {
    /// A receiver at `url`, or else where the standard variables say; its other settings are from those variables.
    /// `/v1/traces` is added to a `url` that does not end so.
    pub fn from_environment(url: Option<&str>) -> Result<Self> {
        let with_path = |base: &str| {
            let (base, query) = base.split_at(base.find('?').unwrap_or(base.len()));
            format!("{}{PATH}{query}", base.trim_end_matches('/').trim_end_matches(PATH))
        };
        let url = (url.map(with_path))
            .or_else(|| variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"))
            .unwrap_or_else(|| with_path(&setting("ENDPOINT").unwrap_or("http://localhost:4318".into())));
        let url = url
            .parse::<Uri>()
            .ok()
            .filter(|url| matches!(url.scheme_str(), Some("http" | "https")) && url.host().is_some());
        let url = url.ok_or(Error::Option("the OTLP endpoint must be a URL such as http://localhost:4318".into()))?;
        let encoding = match setting("PROTOCOL").as_deref() {
            None | Some("http/protobuf") => OtlpEncoding::Protobuf,
            Some("http/json") => OtlpEncoding::Json,
            Some(other) => {
                return Err(bad(
                    "PROTOCOL",
                    format!("{other} is not supported; use http/protobuf or http/json, usually on port 4318"),
                ));
            }
        };
        let gzip = match setting("COMPRESSION").as_deref() {
            None | Some("gzip") => true,
            Some("none") => false,
            Some(other) => return Err(bad("COMPRESSION", format!("{other} is neither gzip nor none"))),
        };
        let timeout = setting("TIMEOUT")
            .map_or(Ok(10_000), |text| text.parse::<u32>())
            .map_err(|_| bad("TIMEOUT", "expected milliseconds"))?;
        // To the specification 0 means no limit; here it means a long one.
        let timeout = Duration::from_millis(if timeout == 0 { 600_000 } else { timeout.into() });
        Ok(Self { url, encoding, gzip, headers: headers()?, timeout, tls: tls()? })
    }

    /// Sends in this encoding, whatever the variables say.
    pub fn encoded_as(self, encoding: OtlpEncoding) -> Self {
        Self { encoding, ..self }
    }
}

impl std::fmt::Display for Endpoint {
    /// Its URL, without a password or query.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let url = &self.url;
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        write!(f, "{}://{}{port}{}", url.scheme_str().unwrap_or_default(), url.host().unwrap_or_default(), url.path())
    }
}

fn headers() -> Result<HeaderMap> {
    let header = |(name, value): (String, String)| {
        let mut value = HeaderValue::try_from(value).ok()?;
        value.set_sensitive(true);
        Some((HeaderName::try_from(name).ok()?, value))
    };
    let headers =
        pairs(&setting("HEADERS").unwrap_or_default()).and_then(|pairs| pairs.into_iter().map(header).collect());
    headers.ok_or_else(|| bad("HEADERS", "expected name=value,name=value with no control characters"))
}

fn tls() -> Result<TlsConfig> {
    let read = |name: &str| {
        setting(name)
            .map(|path| std::fs::read(&path).map_err(|error| bad(name, format!("{path}: {error}"))))
            .transpose()
    };
    let certificates = |name: &str| -> Result<Option<Vec<Certificate<'static>>>> {
        let Some(pem) = read(name)? else { return Ok(None) };
        let certificate =
            |item| if let Ok(PemItem::Certificate(certificate)) = item { Some(certificate) } else { None };
        let found: Vec<_> = ureq::tls::parse_pem(&pem).filter_map(certificate).collect();
        if found.is_empty() { Err(bad(name, "the file holds no PEM certificate")) } else { Ok(Some(found)) }
    };
    let client = match (certificates("CLIENT_CERTIFICATE")?, read("CLIENT_KEY")?) {
        (Some(chain), Some(key)) => Some(ClientCert::new_with_certs(
            &chain,
            PrivateKey::from_pem(&key).map_err(|_| bad("CLIENT_KEY", "the file holds no PEM key"))?,
        )),
        (None, None) => None,
        _ => return Err(bad("CLIENT_KEY", "it and OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE need each other")),
    };
    let roots = certificates("CERTIFICATE")?.map_or(RootCerts::WebPki, |roots| RootCerts::new_with_certs(&roots));
    #[allow(deprecated, reason = "the other provider is a far larger C build, and installing should need little")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    Ok(TlsConfig::builder().unversioned_rustls_crypto_provider(provider).root_certs(roots).client_cert(client).build())
}
