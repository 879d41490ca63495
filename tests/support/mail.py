"""A real SMTP server, aiosmtpd, on loopback."""

import asyncio
import ssl
from contextlib import asynccontextmanager
from email import message_from_bytes, policy

from aiosmtpd.smtp import SMTP, AuthResult

PASSWORD = "abcd efgh #:=@'"


class Mailbox:
    def __init__(self):
        self.messages, self.passwords, self.connections = [], [], 0
        self.answer = "250 OK"

    async def handle_DATA(self, _server, _session, envelope):
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return self.answer

    def authenticate(self, _server, _session, _envelope, _mechanism, login):
        self.passwords.append(login.password.decode())
        return AuthResult(success=self.passwords[-1] == PASSWORD, handled=False)

    def settings(self, host="127.0.0.1", password=PASSWORD):
        return (
            f"server: {host}:{self.port}\nuser: bot@example.com\npassword: {password}\nto: ops@example.com\n"
        )


def serving_context(pair):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*pair)
    return context


@asynccontextmanager
async def mail_server(pair=None, security="starttls", host="127.0.0.1"):
    """`pair` is a certificate and its key. Without one it is a relay that knows no encryption."""
    mailbox, context = Mailbox(), pair and serving_context(pair)

    def converse():
        mailbox.connections += 1
        return SMTP(
            mailbox,
            hostname="mail.test",
            tls_context=context if security == "starttls" else None,
            authenticator=mailbox.authenticate,
            auth_require_tls=False,
        )

    wrapping = context if security == "tls" else None
    async with await asyncio.get_running_loop().create_server(converse, host, 0, ssl=wrapping) as server:
        mailbox.port = server.sockets[0].getsockname()[1]
        yield mailbox
