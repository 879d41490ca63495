"""What a viewer sees. It reaches the outside only through `app.host.Host`."""
