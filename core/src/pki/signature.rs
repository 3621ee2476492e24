//! Whether one certificate's key signed another.

use p256::ecdsa::signature::Verifier;
use p256::ecdsa::signature::hazmat::PrehashVerifier;
use rsa::pkcs1::DecodeRsaPublicKey;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha384, Sha512};
use x509_parser::signature_algorithm::RsaSsaPssParams;
use x509_parser::x509::AlgorithmIdentifier;

use super::der::Encoded;
use super::{Certificate, PublicKey};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Algorithm {
    Pkcs1(Hash),
    Pss(Hash),
    Ecdsa(Hash),
    Ed25519,
    Md5,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Hash {
    Sha1,
    Sha256,
    Sha384,
    Sha512,
}

impl Algorithm {
    pub(super) fn of(identifier: &AlgorithmIdentifier<'_>) -> Self {
        match identifier.algorithm.to_id_string().as_str() {
            "1.2.840.113549.1.1.4" => Self::Md5,
            "1.2.840.113549.1.1.5" | "1.3.14.3.2.29" => Self::Pkcs1(Hash::Sha1),
            "1.2.840.113549.1.1.10" => pss_hash(identifier).map_or(Self::Other, Self::Pss),
            "1.2.840.113549.1.1.11" => Self::Pkcs1(Hash::Sha256),
            "1.2.840.113549.1.1.12" => Self::Pkcs1(Hash::Sha384),
            "1.2.840.113549.1.1.13" => Self::Pkcs1(Hash::Sha512),
            "1.2.840.10045.4.1" => Self::Ecdsa(Hash::Sha1),
            "1.2.840.10045.4.3.2" => Self::Ecdsa(Hash::Sha256),
            "1.2.840.10045.4.3.3" => Self::Ecdsa(Hash::Sha384),
            "1.2.840.10045.4.3.4" => Self::Ecdsa(Hash::Sha512),
            "1.3.101.112" => Self::Ed25519,
            _ => Self::Other,
        }
    }

    pub(super) fn is_weak(self) -> bool {
        matches!(self, Self::Md5 | Self::Pkcs1(Hash::Sha1) | Self::Ecdsa(Hash::Sha1))
    }
}

/// Go knows PSS only with a salt as long as the hash.
fn pss_hash(identifier: &AlgorithmIdentifier<'_>) -> Option<Hash> {
    let parameters = RsaSsaPssParams::try_from(identifier.parameters.as_ref()?).ok()?;
    match (parameters.hash_algorithm_oid().to_id_string().as_str(), parameters.salt_length()) {
        ("2.16.840.1.101.3.4.2.1", 32) => Some(Hash::Sha256),
        ("2.16.840.1.101.3.4.2.2", 48) => Some(Hash::Sha384),
        ("2.16.840.1.101.3.4.2.3", 64) => Some(Hash::Sha512),
        _ => None,
    }
}

/// `None` if that cannot be checked. Of descriptions, differing key ids are the only proof.
pub(super) fn is_signed_by(child: &Certificate, parent: &Certificate) -> Option<bool> {
    if let (Some(child), Some(parent)) = (&child.encoded, &parent.encoded) {
        return check(child, &parent.key);
    }
    let (wanted, found) = (&child.authority_key_id, &parent.subject_key_id);
    (!wanted.is_empty() && !found.is_empty() && wanted != found).then_some(false)
}

fn check(certificate: &Encoded, key: &PublicKey) -> Option<bool> {
    let Encoded { signed, signature, algorithm, .. } = certificate;
    let outcome = match (*algorithm, key) {
        (Algorithm::Md5 | Algorithm::Other, _) | (_, PublicKey::Other(_)) => return None,
        (Algorithm::Pkcs1(hash), PublicKey::Rsa(key)) => {
            let key = rsa::PublicKey::from_pkcs1_der(key).ok()?;
            let outcome = match hash {
                Hash::Sha1 => key.pkcs1v15_verify::<Sha1>(signed, signature),
                Hash::Sha256 => key.pkcs1v15_verify::<Sha256>(signed, signature),
                Hash::Sha384 => key.pkcs1v15_verify::<Sha384>(signed, signature),
                Hash::Sha512 => key.pkcs1v15_verify::<Sha512>(signed, signature),
            };
            outcome.is_ok()
        }
        (Algorithm::Pss(hash), PublicKey::Rsa(key)) => {
            let key = rsa::PublicKey::from_pkcs1_der(key).ok()?;
            let outcome = match hash {
                Hash::Sha1 => return None,
                Hash::Sha256 => key.pss_verify::<Sha256>(signed, signature),
                Hash::Sha384 => key.pss_verify::<Sha384>(signed, signature),
                Hash::Sha512 => key.pss_verify::<Sha512>(signed, signature),
            };
            outcome.is_ok()
        }
        (Algorithm::Ecdsa(hash), PublicKey::P256(key)) => {
            let key = p256::ecdsa::VerifyingKey::from_sec1_bytes(key).ok()?;
            p256::ecdsa::Signature::from_der(signature)
                .and_then(|signature| key.verify_prehash(&digest(hash, signed, 32), &signature))
                .is_ok()
        }
        (Algorithm::Ecdsa(hash), PublicKey::P384(key)) => {
            let key = p384::ecdsa::VerifyingKey::from_sec1_bytes(key).ok()?;
            p384::ecdsa::Signature::from_der(signature)
                .and_then(|signature| key.verify_prehash(&digest(hash, signed, 48), &signature))
                .is_ok()
        }
        (Algorithm::Ed25519, PublicKey::Ed25519(key)) => {
            let key = ed25519_dalek::VerifyingKey::try_from(key.as_slice()).ok()?;
            ed25519_dalek::Signature::from_slice(signature)
                .and_then(|signature| key.verify(signed, &signature))
                .is_ok()
        }
        _ => false,
    };
    Some(outcome)
}

/// Padded in front to the size of the curve, since the library refuses a hash below half of it.
fn digest(hash: Hash, message: &[u8], size: usize) -> Vec<u8> {
    let digest = match hash {
        Hash::Sha1 => Sha1::digest(message).to_vec(),
        Hash::Sha256 => Sha256::digest(message).to_vec(),
        Hash::Sha384 => Sha384::digest(message).to_vec(),
        Hash::Sha512 => Sha512::digest(message).to_vec(),
    };
    [vec![0; size.saturating_sub(digest.len())], digest].concat()
}
