//! Certificates, judged as Go's `crypto/x509` judges them.
