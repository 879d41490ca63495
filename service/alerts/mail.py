"""Sends an alert by e-mail. Apprise composes it, and it leaves over a guarded socket."""

import asyncio
import ssl
from contextlib import suppress
from typing import Final

import aiosmtplib
from apprise import NotifyFormat
from apprise.plugins.email import NotifyEmail
from yarl import URL

from service.alerts.answers import SendResult
from service.alerts.notifications import Notification
from service.alerts.pagers import action_of
from service.alerts.targets import Mailbox, Target
from service.net.address_guard import AddressGuard
from service.net.failures import explain
from service.net.proxies import open_socket

TIMEOUT_SECONDS: Final = 30.0
GOODBYE_SECONDS: Final = 1.0


async def send_mail(
    guard: AddressGuard, target: Target, lead: Notification, body: str, *, trusted: bool
) -> SendResult:
    mailbox, url = target.mailbox, URL(target.address)
    assert mailbox is not None
    message = _compose(mailbox, lead, body)
    trust = await asyncio.to_thread(ssl.create_default_context)
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            end = await open_socket(guard, url, trusted=trusted)
            client = aiosmtplib.SMTP(
                sock=end,
                hostname=url.raw_host,
                local_hostname=mailbox.sender.partition("@")[2],
                use_tls=mailbox.security == "tls",
                start_tls=False,
                tls_context=trust,
            )
            try:
                return await _converse(client, mailbox, target.secret, message)
            finally:
                client.close()
    except (aiosmtplib.SMTPException, OSError, ValueError) as error:
        return _failure(error)


async def _converse(client: aiosmtplib.SMTP, mailbox: Mailbox, password: str, message: str) -> SendResult:
    await client.connect()
    if mailbox.security == "starttls":
        await client.ehlo()
        if not client.supports_extension("starttls"):
            return SendResult("it offers no encryption; for a relay that has none, add `security: none`")
        await client.starttls()
    if mailbox.user:
        await client.ehlo()
        if not client.supported_auth_methods:
            return SendResult("it takes no password; add the channel again without one")
        await client.login(mailbox.user, password)
    await client.sendmail(mailbox.sender, [mailbox.recipient], message)
    with suppress(aiosmtplib.SMTPException, OSError):  # it has the message already
        await client.quit(timeout=GOODBYE_SECONDS)
    return SendResult()


def _compose(mailbox: Mailbox, lead: Notification, body: str) -> str:
    domain = mailbox.sender.partition("@")[2]
    headers = {"Auto-Submitted": "auto-generated"}  # so that no out-of-office notice comes back
    if lead.incident:
        headers["References"] = f"<{lead.incident}@bardo.invalid>"  # one thread for each alert
    if action_of(lead) == "critical":
        headers |= {"X-Priority": "1", "Importance": "high"}
    [message] = NotifyEmail.prepare_emails(
        subject=lead.heading,
        body=body,
        from_addr=("Bardo", mailbox.sender),
        to=[(False, mailbox.recipient)],
        smtp_host=domain,
        notify_format=NotifyFormat.TEXT,
        headers=headers,
    )
    return str(message.body)


def _failure(error: BaseException) -> SendResult:
    """Describe a failure in our own words: the server's may quote the password."""
    match error:
        case aiosmtplib.SMTPRecipientsRefused():
            return _failure(error.recipients[0])
        case aiosmtplib.SMTPResponseException(code=code) if code > 0:
            advice = "it asks us to try later" if code < 500 else _ADVICE.get(type(error), "it failed")
            refused = code >= 500 and isinstance(error, aiosmtplib.SMTPDataError)
            return SendResult(f"{advice} (SMTP {code})", refused=refused)
        case aiosmtplib.SMTPException(__cause__=OSError() as cause):
            return _failure(cause)
        case ssl.SSLError() if not isinstance(error, ssl.SSLCertVerificationError):
            return SendResult("TLS failed; port 465 takes `security: tls`, and 587 `security: starttls`")
        case aiosmtplib.SMTPException() if not isinstance(error, TimeoutError):
            return SendResult("it did not answer as a mail server; check its port and `security`")
    return SendResult(explain(error))


_ADVICE: Final[dict[type, str]] = {
    aiosmtplib.SMTPAuthenticationError: "it refuses the user or password; many servers need an app password",
    aiosmtplib.SMTPSenderRefused: "it refuses the sender; check `from`, `user` and `password`",
    aiosmtplib.SMTPRecipientRefused: "it refuses the recipient; check `to`, `user` and `password`",
    aiosmtplib.SMTPDataError: "it does not take the message",
}
