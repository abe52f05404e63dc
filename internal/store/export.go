package store

// Exporter reads whole tables in order.
type Exporter interface{}
