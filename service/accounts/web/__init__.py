"""A browser's rights: links, codes, cookies and single sign-on identities."""
