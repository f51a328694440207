"""Label and classify the cloud in all-sky camera frames."""
