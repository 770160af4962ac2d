"""What the services and the client share: the API stubs, errors, and server and channel set-up."""
