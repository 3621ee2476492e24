//! What certificates, checksums and endpoint probes prove.

mod answers;
mod chain;
mod display;
mod pins;
mod probe;
mod scene;
mod served;
mod stored;
mod trust;
mod vantage;

use super::{Case, Claim, Claims, Health};
use scene::Scene;

pub(super) fn join(case: &Case<'_>, claims: &mut Claims) {
    let bundles = scene::bundles(case);
    let scene = Scene::new(case, &bundles, claims);
    probe::judge(&scene, claims);
    served::judge(&scene, claims);
    stored::judge(&scene, claims);
    pins::judge(&scene, claims);
}
