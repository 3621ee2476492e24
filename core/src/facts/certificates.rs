//! Certificates, keys and checksums.
