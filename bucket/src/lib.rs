//! S3 and its kin as a place for a store.
