"""YAML manifests: reading, checking against their schemas, extending and finding by id."""
