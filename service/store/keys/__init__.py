"""The server's keys as the database knows them: fingerprints, sealed columns and rotation."""
