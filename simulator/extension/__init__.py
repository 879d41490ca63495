"""The optional protocol extension: resources and actions on top of the model. No sockets here."""
