"""`zstore.spark` on two executor processes, with the store on the MinIO of `.ci/servers`."""
