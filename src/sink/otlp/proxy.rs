//! Chooses the proxy for a receiver, by the variables that curl and OpenTelemetry's SDKs read.

use std::net::IpAddr;

use ureq::Proxy;
use ureq::http::Uri;

use super::environment::variable;
use crate::{Error, Result};

pub(super) fn proxy_for(url: &Uri) -> Result<Option<Proxy>> {
    // The library's own choice ignores the scheme, but it knows how to read NO_PROXY.
    if is_loopback(url) || Proxy::try_from_env().is_some_and(|any| any.is_no_proxy(url)) {
        return Ok(None);
    }
    let own = format!("{}_proxy", url.scheme_str().unwrap_or_default());
    let names = [own.clone(), own.to_uppercase(), "all_proxy".into(), "ALL_PROXY".into()];
    let Some((name, address)) = names.iter().find_map(|name| Some((name, variable(name)?))) else { return Ok(None) };
    // The message quotes nothing, since the address may hold a password.
    Proxy::new(&address).map(Some).map_err(|_| Error::Option(format!("{name} is no URL of a proxy")))
}

fn is_loopback(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}
