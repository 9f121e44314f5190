//! Where and how to send spans, by the `OTEL_EXPORTER_OTLP_*` variables.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use ureq::Proxy;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Uri};
use ureq::tls::{Certificate, ClientCert, PemItem, PrivateKey, RootCerts, TlsConfig};

use super::encoding::OtlpEncoding;
use super::environment::{pairs, variable};
use super::proxy::proxy_for;
use crate::{Error, Result, Warning};

const DEFAULT_URL: &str = "http://localhost:4318";
const PATH: &str = "/v1/traces";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// To the specification, a timeout of 0 means no limit. Here it means this one.
const LONG_TIMEOUT: Duration = Duration::from_secs(600);

/// An OTLP/HTTP receiver. It has no `Debug`, since its headers hold secrets.
#[derive(Clone)]
pub struct Endpoint {
    pub(super) url: Uri,
    pub(super) encoding: OtlpEncoding,
    pub(super) gzip: bool,
    pub(super) headers: HeaderMap,
    /// How long one batch may take, retries included.
    pub(super) timeout: Duration,
    pub(super) tls: TlsConfig,
    pub(super) proxy: Option<Proxy>,
    warnings: Vec<Warning>,
}

impl Endpoint {
    /// A receiver at `url`, or else where the standard variables say; its other settings are from those variables.
    /// `/v1/traces` is added to a `url` that does not end so.
    pub fn from_environment(url: Option<&str>) -> Result<Self> {
        let url = traces_url(url)?;
        let mut warnings = Vec::new();
        Ok(Self {
            proxy: proxy_for(&url)?,
            url,
            encoding: choice("PROTOCOL", encoding, &mut warnings).unwrap_or(OtlpEncoding::Protobuf),
            gzip: choice("COMPRESSION", gzip, &mut warnings).unwrap_or(true),
            timeout: choice("TIMEOUT", timeout, &mut warnings).unwrap_or(DEFAULT_TIMEOUT),
            headers: headers()?,
            tls: tls()?,
            warnings,
        })
    }

    /// The variables whose values are not understood, and so were ignored.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Sends in this encoding, whatever the variables say.
    pub fn encoded_as(self, encoding: OtlpEncoding) -> Self {
        Self { encoding, ..self }
    }
}

impl fmt::Display for Endpoint {
    /// Shows its URL, without a password or query.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}", self.url.scheme_str().unwrap_or_default(), self.url.host().unwrap_or_default())?;
        if let Some(port) = self.url.port() {
            write!(f, ":{port}")?;
        }
        f.write_str(self.url.path())
    }
}

/// The variable for traces, or else the one for all signals.
fn setting(name: &str) -> Option<String> {
    variable(&format!("OTEL_EXPORTER_OTLP_TRACES_{name}")).or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
}

fn bad_setting(name: &str, problem: impl fmt::Display) -> Error {
    Error::Option(format!("OTEL_EXPORTER_OTLP_{name}: {problem}"))
}

fn traces_url(given: Option<&str>) -> Result<Uri> {
    let text = if let Some(base) = given {
        with_path(base)
    } else if let Some(whole) = variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") {
        // The specification takes this one as it is.
        whole
    } else {
        with_path(setting("ENDPOINT").as_deref().unwrap_or(DEFAULT_URL))
    };
    match text.parse::<Uri>() {
        Ok(url) if matches!(url.scheme_str(), Some("http" | "https")) && url.host().is_some() => Ok(url),
        _ => Err(Error::Option(format!("the OTLP endpoint must be a URL such as {DEFAULT_URL}"))),
    }
}

fn with_path(url: &str) -> String {
    let (base, query) = url.split_at(url.find('?').unwrap_or(url.len()));
    let base = base.trim_end_matches('/').trim_end_matches(PATH);
    format!("{base}{PATH}{query}")
}

/// The specification lets a value have any case, and has one that is not understood ignored with a warning.
fn choice<T>(name: &str, parse: fn(&str) -> Result<T, &'static str>, warnings: &mut Vec<Warning>) -> Option<T> {
    let value = setting(name)?;
    let ignore = |expected| {
        warnings.push(Warning::SettingIgnored {
            name: format!("OTEL_EXPORTER_OTLP_{name}"),
            value: value.clone(),
            expected,
        })
    };
    parse(&value.to_ascii_lowercase()).map_err(ignore).ok()
}

fn encoding(value: &str) -> Result<OtlpEncoding, &'static str> {
    match value {
        "http/protobuf" => Ok(OtlpEncoding::Protobuf),
        "http/json" => Ok(OtlpEncoding::Json),
        _ => Err("http/protobuf or http/json, usually on port 4318"),
    }
}

fn gzip(value: &str) -> Result<bool, &'static str> {
    match value {
        "gzip" => Ok(true),
        "none" => Ok(false),
        _ => Err("gzip or none"),
    }
}

fn timeout(value: &str) -> Result<Duration, &'static str> {
    match value.parse::<u32>() {
        Ok(0) => Ok(LONG_TIMEOUT),
        Ok(milliseconds) => Ok(Duration::from_millis(milliseconds.into())),
        Err(_) => Err("milliseconds"),
    }
}

fn headers() -> Result<HeaderMap> {
    // The message quotes nothing, since any part may be a secret.
    let malformed = || bad_setting("HEADERS", "expected name=value,name=value with no control characters");
    let mut headers = HeaderMap::new();
    for (name, value) in pairs(&setting("HEADERS").unwrap_or_default()).ok_or_else(malformed)? {
        let name = HeaderName::try_from(name).map_err(|_| malformed())?;
        let mut value = HeaderValue::try_from(value).map_err(|_| malformed())?;
        value.set_sensitive(true);
        headers.append(name, value);
    }
    Ok(headers)
}

fn tls() -> Result<TlsConfig> {
    let client = client_certificate()?;
    let roots = match certificates("CERTIFICATE")? {
        Some(roots) => RootCerts::new_with_certs(&roots),
        None => RootCerts::WebPki,
    };
    #[allow(deprecated, reason = "the other provider is a far larger C build, and installing should need little")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    Ok(TlsConfig::builder().unversioned_rustls_crypto_provider(provider).root_certs(roots).client_cert(client).build())
}

fn client_certificate() -> Result<Option<ClientCert>> {
    match (certificates("CLIENT_CERTIFICATE")?, file_named_by("CLIENT_KEY")?) {
        (None, None) => Ok(None),
        (Some(chain), Some(pem)) => {
            let key = PrivateKey::from_pem(&pem).map_err(|_| bad_setting("CLIENT_KEY", "the file holds no PEM key"))?;
            Ok(Some(ClientCert::new_with_certs(&chain, key)))
        }
        _ => Err(bad_setting("CLIENT_KEY", "it and OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE need each other")),
    }
}

fn certificates(name: &str) -> Result<Option<Vec<Certificate<'static>>>> {
    let Some(pem) = file_named_by(name)? else { return Ok(None) };
    let mut certificates = Vec::new();
    for item in ureq::tls::parse_pem(&pem) {
        if let Ok(PemItem::Certificate(certificate)) = item {
            certificates.push(certificate);
        }
    }
    if certificates.is_empty() {
        return Err(bad_setting(name, "the file holds no PEM certificate"));
    }
    Ok(Some(certificates))
}

fn file_named_by(name: &str) -> Result<Option<Vec<u8>>> {
    let Some(path) = setting(name) else { return Ok(None) };
    match std::fs::read(&path) {
        Ok(contents) => Ok(Some(contents)),
        Err(error) => Err(bad_setting(name, format!("{path}: {error}"))),
    }
}
