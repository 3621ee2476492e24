//! Which proxy kubectl would use.
//!
//! kube differs: it lets `NO_PROXY` cancel a `proxy-url`, and sends loopback to the proxy.

use anyhow::{Result, anyhow};
use http::Uri;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};

use crate::collect::no_proxy;

pub(super) fn choose(
    server: &Uri,
    proxy_url: Option<&str>,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<Option<Intercept>> {
    let either_case = |name: &str| {
        let mut values = [variable(name), variable(&name.to_lowercase())].into_iter().flatten();
        values.find(|value| !value.is_empty())
    };
    let is_tls = server.scheme_str() == Some("https");
    let from_environment = || {
        let host = server.host().unwrap_or_default().trim_matches(['[', ']']).to_lowercase();
        let port = server.port_u16().unwrap_or(if is_tls { 443 } else { 80 });
        let list = either_case("NO_PROXY").unwrap_or_default();
        let exempt =
            no_proxy::is_loopback(&host) || no_proxy::covering_entry(&list, &host, port).is_some();
        either_case(if is_tls { "HTTPS_PROXY" } else { "HTTP_PROXY" }).filter(|_| !exempt)
    };
    let named = proxy_url.filter(|url| !url.is_empty()).map(str::to_owned);
    let Some(url) = named.or_else(from_environment) else { return Ok(None) };
    let proxy = Matcher::builder().all(url).build().intercept(server);
    proxy.map(Some).ok_or_else(|| anyhow!("the proxy's URL is not valid http, https or socks5"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proxy_url_outranks_the_environment() {
        let server = Uri::from_static("https://192.0.2.7:6443");
        let exempt_all = |name: &str| (name == "no_proxy").then(|| "*".to_owned());
        let proxy = choose(&server, Some("http://192.0.2.8:3128"), exempt_all).unwrap().unwrap();
        assert_eq!(proxy.uri().host(), Some("192.0.2.8"));
    }
}
